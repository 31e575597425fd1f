"""Interactions and groups: marginal means, simple slopes and their plots."""
