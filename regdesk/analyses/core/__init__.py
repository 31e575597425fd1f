"""What every analysis is made of: options, fitted models, results and plot descriptions."""
