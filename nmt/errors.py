"""The one exception that users are meant to read."""


class UserError(Exception):
    """A mistake in the user's files or settings. The message names it and the remedy."""
