"""The one kind of failure that is shown to people."""


class ReliefError(Exception):
    """Something that the user can put right. The message says what, and how."""
