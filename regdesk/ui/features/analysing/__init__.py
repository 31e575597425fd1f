"""The Analyse and Plots menus, and the forms that follow from options."""
