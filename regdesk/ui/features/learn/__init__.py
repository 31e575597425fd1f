"""The simulations of the Learn menu."""
