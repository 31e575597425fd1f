"""The pieces of a project file, which recovery files share. docs/projects.md describes the format."""
