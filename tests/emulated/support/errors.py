"""The emulator's own failures, as opposed to those of the command that it runs."""


class EmulatorError(Exception):
    """The message says what failed and, where there is one, the remedy."""
