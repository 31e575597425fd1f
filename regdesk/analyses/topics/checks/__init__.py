"""Tests of a model's assumptions, and the six checks of its check-up."""
