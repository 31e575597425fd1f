"""The one kind of error that users are shown."""


class UserError(Exception):
    """Something the user can put right. The message names the place, the cause and the next step."""

    def for_console(self) -> str:
        """The message, with whatever only a terminal needs, such as the option that settles it."""
        return str(self)


class ChoiceNeeded(UserError):
    """`flags` make the choice on the command line."""

    def __init__(self, message: str, flags: str) -> None:
        super().__init__(message)
        self.flags = flags

    def for_console(self) -> str:
        return with_flags(str(self), self.flags)


def with_flags(text: str, flags: str) -> str:
    return f"{text} See {flags}." if flags else text


def explain_fault(error: BaseException) -> UserError:
    """Any error as something to tell the user. An unexpected one is logged."""
    if isinstance(error, UserError):
        return error
    if isinstance(error, MemoryError):
        return UserError("There is not enough free memory for this. Close other programs, or use less data.")
    import logging  # Late, for a quick launch.

    logging.getLogger(__name__).error("Unexpected fault", exc_info=error)
    return UserError("That did not work, because of a fault in regdesk. Your work is safe.")
