"""Questions about curves: whether groups differ, which curve fits better, and many fits at once."""
