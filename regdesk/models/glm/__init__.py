"""Generalised linear models: yes/no outcomes, counts and skewed amounts."""
