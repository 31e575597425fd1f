"""Nonlinear least squares. Everything works on many fits at once: starts, groups or profiles."""
