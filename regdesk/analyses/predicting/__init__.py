"""Predictions for given values of the predictors."""
