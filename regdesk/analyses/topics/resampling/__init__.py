"""The bootstrap, and simulations of repeated sampling."""
