"""Playing another operating system."""


class Like:
    """A module with some of its names changed."""

    def __init__(self, module, **changed):
        self._module = module
        vars(self).update(changed)

    def __getattr__(self, name):
        return getattr(self._module, name)
