import regdesk  # noqa: F401  Sets the BLAS thread count, which must happen before numpy loads.
