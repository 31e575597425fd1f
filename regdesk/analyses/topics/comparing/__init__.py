"""Comparing models and choosing among their terms."""
