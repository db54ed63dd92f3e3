"""Sentences for people that programs need not read: findings, notes and reasons for exclusion."""

from typing import Any, Self


class Finding(str):
    """A sentence, with a `code` that stays when its words change and the `data` that it quotes.

    >>> late = Finding("late_meters", "Two meters are late.", meters=2)
    >>> print(late, late.code, late.data)
    Two meters are late. late_meters {'meters': 2}
    """

    code: str
    data: dict[str, Any]

    def __new__(cls, code: str, text: str, /, **data: Any) -> Self:
        finding = super().__new__(cls, text)
        finding.code, finding.data = code, data
        return finding

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.code, str(self)


def plain(value: Any) -> Any:
    """Turn a time or a numpy value into one that JSON has."""
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)
