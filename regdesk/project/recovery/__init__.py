"""Autosaved work, kept in a private folder for each window until that window closes properly."""
