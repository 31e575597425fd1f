"""Logit models for an outcome in categories: proportional odds, and baseline-category."""
