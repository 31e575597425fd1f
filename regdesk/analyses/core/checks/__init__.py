"""The six checks of a model's check-up."""
