"""The bootstrap and the permutation test."""
