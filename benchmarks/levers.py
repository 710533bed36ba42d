"""The default with one part of staged prompt mode switched off, to see what that part is worth."""

from contextlib import nullcontext
from unittest.mock import patch

from forge_magics.modes.staged import answering, choosing, evidence, proposing


def _no_call(*_):
    return None


LEVERS = {
    "everything": nullcontext(),
    "no-grammar": patch.object(proposing, "call_grammar", lambda *_: r"root ::= [^\n]*"),
    "no-evidence": patch.object(evidence, "has_source", lambda *_: True),
    "no-go-on": patch.multiple(choosing.Chooser, _beside=_no_call, _after_results=_no_call),
    "no-pairings": patch.object(choosing, "crossings", lambda *_: []),
    "no-answer-check": patch.object(answering, "grounded", lambda text, *_: (text, [])),
}
