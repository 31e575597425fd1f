"""What the tables and plots of coefficients share, whichever menu they are in."""
