"""The check-up and the diagnostic plots."""
