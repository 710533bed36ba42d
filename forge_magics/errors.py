"""The errors we raise, split by who must act."""

from __future__ import annotations


class ForgeError(Exception):
    """Base of every error that forge-magics raises."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback through our own code.
        return [f"{type(self).__name__}: {self}"]


class InputError(ForgeError):
    """An option, a file or a function needs correcting."""


class ApprovalError(ForgeError):
    """A call needs a yes, and there is nobody to ask."""


class RecordingError(ForgeError):
    """A recording can't be read or written, or lacks the reply that is needed."""


class ModelError(ForgeError):
    """The model gave no usable reply."""


class ServerError(ForgeError):
    """The server could not be started, or refused a request."""


class ServerDownError(ServerError):
    """The server can't be reached, or turns every request away."""


class ContextError(ServerError):
    """The request does not fit the model's context."""


class ToolsRefusedError(ServerError):
    """The server or its model has no native tool support."""


class CancelledError(ForgeError):
    """Another thread cancelled the request."""
