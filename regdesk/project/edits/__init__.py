"""Changes to a document's data, carried into everything that depends on it. Each gives a new document."""
