"""Controls, forms and the theme. They know nothing of the open document."""
