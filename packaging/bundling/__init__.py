"""Building regdesk with a Python of its own. `build.py` is the way in."""
