"""Tables with other rows or variables, made from a table and a recipe. pandas loads only when one runs."""
