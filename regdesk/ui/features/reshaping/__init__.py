"""Stacking, unstacking, summarising and joining."""
