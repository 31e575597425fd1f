"""The data before any model."""
