"""The fit plot: any model drawn over its data."""
