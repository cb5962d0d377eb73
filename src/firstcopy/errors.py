"""Errors that a user can act on. The command line prints them without a traceback."""


class FirstcopyError(Exception):
    """Says what happened, where, and what to do."""


class SettingsError(FirstcopyError):
    """A setting is unknown, malformed or at odds with another."""


class StateMismatchError(FirstcopyError):
    """Stored state has another format or shingle scheme than this process."""


class StateLockedError(FirstcopyError):
    """Another process has the state directory open."""


class StateCorruptError(FirstcopyError):
    """The state directory is damaged."""


class DiskFullError(FirstcopyError):
    """There is no room left to write."""


class DeltaGapError(FirstcopyError):
    """A delta does not follow the last one applied."""
