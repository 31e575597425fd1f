"""How well a model of a yes/no outcome tells the two apart."""
