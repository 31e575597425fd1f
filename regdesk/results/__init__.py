"""What an analysis returns: tables, plot descriptions, words and R code."""
