"""R's language for formulas, computed columns, filters and restrictions; the design matrix."""
