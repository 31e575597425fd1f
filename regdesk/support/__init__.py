"""Errors, progress, safe writing and presets: what every layer needs."""
