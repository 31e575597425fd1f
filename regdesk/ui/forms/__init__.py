"""Forms made from the options that an analysis declares."""
