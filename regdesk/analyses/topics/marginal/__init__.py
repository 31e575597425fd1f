"""Marginal means, simple slopes and their plots."""
