"""The model-builder dialog."""
