"""The document (data, models, requested results), its history and its recomputation."""
