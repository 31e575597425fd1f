"""Saving, opening and recovering projects, from the window."""
