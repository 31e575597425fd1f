"""The pieces that the analyses of one topic are built from."""
