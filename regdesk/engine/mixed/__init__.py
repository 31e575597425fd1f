"""Mixed models: y = Xβ + ZΛu + e, with u and e independent and of one variance."""
