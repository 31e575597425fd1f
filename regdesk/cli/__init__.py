"""The command line. It loads Qt only to draw."""
