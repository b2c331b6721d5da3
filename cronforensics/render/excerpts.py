"""Cutting long texts down to size."""

from collections.abc import Sequence

from cronforensics.masking import MASK


def cut(masked: str, limit: int) -> str:
    """Takes text that is already masked: half a secret is no longer recognised as one."""
    if len(masked) <= limit:
        return masked
    end = limit - 1
    split_mask = masked.find(MASK, max(end - len(MASK) + 1, 0), end + len(MASK) - 1)
    return masked[: split_mask if split_mask >= 0 else end] + "…"


def some(lines: Sequence[str], limit: int) -> Sequence[str]:
    """The first lines, and a word on how many are left."""
    return lines if len(lines) <= limit + 1 else [*lines[:limit], f"… and {len(lines) - limit:,} more."]
