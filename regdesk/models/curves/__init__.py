"""Nonlinear curves: those of the gallery, and typed equations."""
