"""The one exception that the command line shows without a traceback."""


class UserError(Exception):
    """A mistake in a file or a setting. The message names the place and the remedy."""
