"""One file per analysis: options in, Result out. `core` and `topics` hold what they share."""
