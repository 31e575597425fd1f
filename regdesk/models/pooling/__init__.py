"""Multiple imputation: a model fitted to each completed copy of its data, and pooled."""
