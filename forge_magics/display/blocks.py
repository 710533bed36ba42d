"""The look of everything we show. Each block is HTML and plain text that say the same.

Styles are inline and use translucent greys, so they need no style sheet and suit any theme.
All text goes in through `Markup.format`, which escapes it.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup, escape

from ..core.notes import Note, NoteKind
from ..core.table_read import TableRead

RULE = "1px solid rgba(128,128,128,0.35)"
TINT = "rgba(128,128,128,0.09)"
MONO = "font-family:ui-monospace,Menlo,Consolas,monospace;font-size:0.93em"
WRAP = "white-space:pre-wrap;overflow-wrap:anywhere"
_TABLE = "margin:0.3em 0;border-collapse:collapse;table-layout:auto;overflow-wrap:normal"
_CELL = f"padding:0.2em 0.7em;text-align:left;vertical-align:top;border-bottom:{RULE}"
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_NO_EMPHASIS = re.compile(
    r"_+|(?<=[\\/^])\*+|(?<=[\w)\]}])\*{1,2}(?=[\w(\[{\\]|-\d)|\$\$[^$]{1,2000}\$\$", re.ASCII
)
_MAX_MARKDOWN = 200_000


@dataclass(frozen=True)
class Block:
    html: Markup
    text: str

    def __bool__(self) -> bool:
        return bool(self.html)


NOTHING = Block(Markup(), "")


def printable(text: str) -> str:
    """Control characters would act on a terminal, so they are spelled out."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def page(block: Block) -> str:
    # The two classes keep MathJax from typesetting what lies between two dollar signs.
    frame = Markup(
        '<div class="forge tex2jax_ignore mathjax_ignore" style="max-width:70em;line-height:1.45;'
        'color:var(--jp-content-font-color1,inherit);overflow-wrap:anywhere">{}</div>'
    )
    return printable(str(frame.format(block.html)))


def bundle(block: Block) -> dict[str, str]:
    return {"text/html": page(block), "text/plain": printable(block.text)}


def stack(blocks: Iterable[Block]) -> Block:
    present = [block for block in blocks if block]
    return Block(
        Markup("").join(block.html for block in present),
        "\n".join(block.text for block in present if block.text),
    )


def styled(style: str, inner: Any, tag: str = "div") -> Markup:
    return Markup('<{0} style="{1}">{2}</{0}>').format(tag, style, inner)


def indented(text: str, first: str = "  ") -> str:
    return first + text.replace("\n", "\n" + " " * len(first))


def line(text: str) -> Block:
    return Block(styled(f"margin:0.25em 0;{WRAP}", text), text)


def heading(text: str, margin: str = "0.7em 0 0.25em") -> Block:
    return Block(styled(f"margin:{margin};{WRAP}", Markup("<b>{}</b>").format(text)), text)


def note(text: Note | str) -> Block:
    if isinstance(text, Note) and text.kind is NoteKind.READ:
        return _table_read(text.facts["table"])
    if isinstance(text, Note) and text.is_warning:
        return warning(str(text))
    if isinstance(text, Note) and text.kind is NoteKind.SENT:
        return _turns_sent(text)
    style = f"margin:0.15em 0;font-size:0.9em;opacity:0.75;{WRAP}"
    return Block(styled(style, f"· {text}"), f"· {text}")


def warning(text: str) -> Block:
    return card(line(f"⚠ {text}"), "#d9922e")


def _turns_sent(sent: Note) -> Block:
    facts = sent.facts
    lines = [f"{number}. {prompt}" for number, prompt in enumerate(facts["prompts"], 1)]
    folded = fold(
        f"Sent with {facts['count']}.{facts['dropped']}", stack(map(line, lines or ["None."]))
    )
    return Block(styled("font-size:0.85em;opacity:0.7", folded.html), f"· {sent}")


def _table_read(read: TableRead) -> Block:
    rows = [[name, kind, f"{gaps:,}"] for name, kind, gaps in read.columns]
    inner = stack([table(["column", "type", "gaps"], rows), *map(line, read.decisions)])
    return fold("; ".join([read.title, *read.cautions]), inner)


def code(text: str) -> Block:
    style = f"margin:0.2em 0;padding:0;background:transparent;line-height:1.4;{MONO};{WRAP}"
    return Block(styled(f"{style};word-break:normal", text, "pre"), text) if text else NOTHING


def fold(title: str, inner: Block, is_open: bool = False, in_text: bool = True) -> Block:
    """`in_text=False` is for detail that would drown a terminal."""
    if not inner:
        return NOTHING
    html = Markup(
        '<details{} style="margin:0.2em 0"><summary style="cursor:pointer;opacity:0.8">{}'
        "</summary>{}</details>"
    ).format(
        Markup(" open" if is_open else ""),
        title,
        styled(f"margin:0.2em 0 0.4em 0.3em;padding-left:0.8em;border-left:{RULE}", inner.html),
    )
    return Block(html, f"{title}:\n{indented(inner.text)}" if in_text else "")


def card(inner: Block, colour: str) -> Block:
    style = (
        f"margin:0.4em 0;padding:0.35em 0.7em;border-radius:4px;background:{TINT};"
        f"border-left:4px solid {colour}"
    )
    return Block(styled(style, inner.html), inner.text)


def table(columns: Sequence[str], rows: Sequence[Sequence[str | Block]]) -> Block:
    head = [Markup("").join(styled(_CELL, name, "th") for name in columns)] if columns else []
    body = [
        Markup("").join(styled(_CELL, c.html if isinstance(c, Block) else c, "td") for c in row)
        for row in rows
    ]
    lines = Markup("").join(styled("background:transparent", row, "tr") for row in head + body)
    html = styled("overflow-x:auto", styled(_TABLE, lines, "table"))
    texts = [[c.text if isinstance(c, Block) else c for c in r] for r in [columns, *rows] if r]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    padded = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in texts)
    return Block(html, "\n".join(padded))


def columns(blocks: Sequence[Block]) -> Block:
    """Side by side, or one under the other in a narrow window."""
    cells = Markup("").join(styled("flex:1 1 19em;min-width:0", block.html) for block in blocks)
    html = styled("display:flex;flex-wrap:wrap;gap:0 1.5em", cells)
    return Block(html, "\n\n".join(block.text for block in blocks))


def meter(label: str, fraction: float | None, detail: str) -> Block:
    if fraction is None:
        return line(f"{label} …")
    filled = styled(f"width:{fraction:.0%};height:100%;background:#3b82c4", "")
    bar = styled("height:6px;max-width:30em;background:rgba(128,128,128,0.25)", filled)
    return stack([line(f"{label}: {fraction:.0%}" + (detail and f" ({detail})")), Block(bar, "")])


def markdown(text: str) -> Block:
    if len(text) > _MAX_MARKDOWN:
        return line(text)
    html = Markup(_renderer().render(text))
    return Block(styled("margin:0.5em 0 0", html), text) if text else NOTHING


def _literal_marks(state: Any, silent: bool) -> bool:
    """Underscores, and the stars of `2*3*4` and of paths, are no emphasis."""
    if not (found := _NO_EMPHASIS.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


@functools.cache
def _renderer() -> Any:
    from markdown_it import MarkdownIt

    def image_as_text(self: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
        return str(escape(f"![{tokens[at].content}]({tokens[at].attrs['src']})"))

    def code_on_a_tint(self: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
        style = f"margin:0.5em 0;padding:0.4em 0.7em;border-radius:4px;background:{TINT}"
        return str(styled(style, code(tokens[at].content.rstrip("\n")).html))

    def tag(html: str) -> Any:
        return lambda *_: html

    renderer = MarkdownIt("js-default", {"breaks": True})
    # These would drop backslashes, decode `&lt;`, and hide a line such as `[1]: note`.
    renderer.disable(["escape", "entity", "reference"])
    renderer.inline.ruler.before("emphasis", "literal_marks", _literal_marks)
    renderer.add_render_rule("image", image_as_text)
    # Left alone, a table is centred in an output and has no padding in a widget.
    renderer.add_render_rule("table_open", tag(f'<table style="{_TABLE}">'))
    for cell in ("th", "td"):
        renderer.add_render_rule(f"{cell}_open", tag(f'<{cell} style="{_CELL}">'))
    for kind in ("fence", "code_block"):
        renderer.add_render_rule(kind, code_on_a_tint)
    return renderer
