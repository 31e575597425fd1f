"""Multiple imputation by chained equations, and the rules that pool its results."""
