"""A user can act on these failures, so each is shown as a message without a traceback."""


class CorrocastError(Exception):
    exit_status = 1


class ConfigurationError(CorrocastError):
    """`site.toml` or the command's arguments are wrong."""

    exit_status = 2


class UnknownProblem(ConfigurationError):
    """No circuit, study or problem has that name."""


class SiteBusy(CorrocastError):
    """Another run holds the site."""

    exit_status = 3


class DamagedState(CorrocastError):
    """A file under `state/` is missing or unsound; the message names it and the remedy."""


class UnreadableFile(CorrocastError):
    def __init__(self, file: str, cause: str, line: int | None = None) -> None:
        super().__init__(file, cause, line)
        self.file, self.cause, self.line = file, cause, line

    def __str__(self) -> str:
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.cause}"


class InvalidInput(CorrocastError):
    """A question cannot be answered as asked; the message names the field and row."""

    exit_status = 2


class NotEnoughData(CorrocastError):
    """A problem has too few labels to train; the message says how many it needs."""


class NoModel(CorrocastError):
    """The problem has no champion yet."""


class StaleData(CorrocastError):
    """The circuit's newest day is too old to answer from."""
