"""The slow tests, which build the packages and use them. docs/installing.md has the command."""
