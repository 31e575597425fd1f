"""Whether a model can be trusted."""
