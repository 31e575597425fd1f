"""Changing how a figure looks, and saving it as a file."""
