"""Simulations whose truth is known."""
