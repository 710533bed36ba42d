"""What was read from a source of `--data`: data only."""

from __future__ import annotations

from dataclasses import dataclass


class Caution(str):
    """A decision about a source that shows even while the rest are folded away."""

    brief: str

    @classmethod
    def of(cls, text: str, brief: str) -> Caution:
        caution = cls(text)
        caution.brief = brief
        return caution


@dataclass(frozen=True)
class TableRead:
    """What `--data` made of a source."""

    name: str
    rows: int
    # The name, the type and the count of gaps of each.
    columns: tuple[tuple[str, str, int], ...]
    decisions: tuple[str, ...]
    # Differs once its files have changed.
    stamp: object = None

    @property
    def title(self) -> str:
        counts = {"row": self.rows, "column": len(self.columns)}
        size = ", ".join(f"{count:,} {what}{'s' * (count != 1)}" for what, count in counts.items())
        return f"Read {self.name}: {size}"

    @property
    def cautions(self) -> list[str]:
        """The decisions that change answers most, in a few words."""
        return list(dict.fromkeys(it.brief for it in self.decisions if isinstance(it, Caution)))[:3]

    def __str__(self) -> str:
        columns = (
            f"{name} {kind}" + f" with {gaps:,} empty" * bool(gaps)
            for name, kind, gaps in self.columns
        )
        return " ".join([f"{self.title}: {', '.join(columns)}.", *self.decisions])
