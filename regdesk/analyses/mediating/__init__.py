"""How an association divides into a direct part and parts through mediators."""
