"""Converting between units of one measure, by the language's word lists."""

from functools import lru_cache

from slotwise.language.wordlists import word_lists


def convert(number: float, unit: str, wanted: str, language: str) -> int | float | None:
    """The number in the `wanted` unit, or None unless both are known units of one measure."""
    if (factor := _factor(unit, wanted, language)) is None:
        return None
    converted = float(f"{number * factor:.12g}")
    return int(converted) if converted.is_integer() else converted


@lru_cache(maxsize=1 << 10)
def _factor(unit: str, wanted: str, language: str) -> float | None:
    unit, wanted = unit.casefold(), wanted.casefold()
    measures = word_lists(language).measures.values()
    return next((sizes[unit] / sizes[wanted] for sizes in measures if unit in sizes and wanted in sizes), None)
