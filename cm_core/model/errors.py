"""What can go wrong. Each message names the cause and the way out."""


class ContextMemoryError(Exception):
    """The base of every error that Context Memory raises on purpose."""

    code = "failed"


class BadInput(ContextMemoryError):
    """The request cannot be right as given. Nothing was changed."""

    code = "bad_input"


class NotFound(ContextMemoryError):
    """Nothing has this id."""

    code = "not_found"


class Conflict(ContextMemoryError):
    """The change would overwrite something that the caller has not seen. Nothing was changed."""

    code = "conflict"


class StoreError(ContextMemoryError):
    """A workspace's files cannot be read or written."""

    code = "store"


class Unavailable(ContextMemoryError):
    """The daemon, Postgres, a model or git cannot be used right now."""

    code = "unavailable"


def from_code(code: str, message: str) -> ContextMemoryError:
    kinds = {kind.code: kind for kind in ContextMemoryError.__subclasses__()}
    return kinds.get(code, ContextMemoryError)(message)


def reason(error: BaseException) -> str:
    """One line that says what went wrong, for use inside a longer message."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".") if lines else type(error).__name__
