"""One parser for what models write: prose, reasoning and tool calls."""

from .reply import Parsed, parse_reply
from .stream import StreamSplitter
from .values import parse_arguments

__all__ = ["Parsed", "StreamSplitter", "parse_arguments", "parse_reply"]
