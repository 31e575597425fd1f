"""The one kind of error that users are shown."""


class UserError(Exception):
    """Something the user can put right. The message names the place, the cause and the next step."""

    def for_console(self) -> str:
        """The message, with whatever only a terminal needs, such as the option that settles it."""
        return str(self)
