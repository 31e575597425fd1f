"""Arrays in, arrays out: least squares, inference, influence, resampling and smoothing."""
