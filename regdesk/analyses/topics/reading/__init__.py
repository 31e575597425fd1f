"""Exploring the data and reading a model."""
