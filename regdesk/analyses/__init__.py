"""One file per analysis: options in, Result out. `core` holds what they share."""
