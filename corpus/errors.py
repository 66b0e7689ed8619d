"""The one way a step fails."""


class StepError(Exception):
    """A fetch, build or check did not do what it should. The message is one line for the user."""
