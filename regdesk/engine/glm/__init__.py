"""Generalised linear models by maximum likelihood: arrays in, arrays out."""
