"""The pieces of a project file, which recovery files share. docs/architecture.md describes the format."""
