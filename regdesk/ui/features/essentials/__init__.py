"""Undo, the clipboard, the View and Help menus, and the administrator's presets."""
