"""The order of a call's arguments, in GBNF, whatever the syntax of each."""

from __future__ import annotations


def in_order(needed: list[str], optional: list[str], comma: str, is_open: bool) -> str:
    """The required ones in order, with optional ones before or after any of them.

    Unless the function `is_open` to any keyword, a run of optional ones is bounded, since a small
    model would repeat one for ever.
    """
    if not optional:
        return f" {comma} ".join(needed)
    one = f"({' | '.join(optional)})"
    times = "*" if is_open else f"{{0,{len(optional)}}}"
    after = f"({comma} {one}){times}"
    if not needed:
        return f"({one} {after})?"
    return f"({one} {comma}){times} " + f" {comma} ".join(f"{each} {after}" for each in needed)
