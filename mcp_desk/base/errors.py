"""Failures that a user can act on. Each message says what failed, why, and what to try."""


class DeskError(Exception):
    """A failure that the fronts show as it is, without a traceback."""

    exit_code = 1

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.detail = detail
        """Evidence to show under the message in a fixed-width font, such as a server's stderr."""


class UsageError(DeskError):
    """What the user typed or chose cannot work."""

    exit_code = 2


class ServerError(DeskError):
    """A server did not start, died or timed out."""

    exit_code = 3


class FileError(DeskError):
    """A file could not be read or written, and was left as it was."""

    exit_code = 4
