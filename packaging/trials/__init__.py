"""The slow tests, which build the packages and use them. docs/architecture.md has the command."""
