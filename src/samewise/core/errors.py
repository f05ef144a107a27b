"""The one error that users are meant to see."""


class SamewiseError(Exception):
    """A mistake in the input or the options. The message names the cause and the cure."""
