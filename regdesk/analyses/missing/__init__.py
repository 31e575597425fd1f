"""What is missing, what that costs a model, and what was imputed in its place."""
