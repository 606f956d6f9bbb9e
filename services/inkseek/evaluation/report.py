"""What a benchmark returns."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Table:
    """Figures by method (row) and measure (column)."""

    title: str
    rows: dict[str, dict[str, float]] = field(default_factory=dict)
