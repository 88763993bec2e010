"""Cells as their owner reads them: HTML as text, and -1 for "unknown" as a blank."""

import html
import re
from collections.abc import Sequence

from slotwise.dialogue import Scalar
from slotwise.tables.cells import tidy
from slotwise.tables.headers import Vocabulary, suggests

_BLOCK = "p|div|br|hr|li|ul|ol|d[dlt]|h[1-6]|table|tbody|thead|t[dhr]|blockquote|section|article"
# "<5 years" and "<none>" are text. A cell is HTML only if it closes a tag, or has one that is often left open.
_HTML = re.compile(r"</[a-z][a-z\d]{0,9}>|<(br ?/?|p|li)>", re.IGNORECASE)
_ENTITY = re.compile(r"&(#\d{2,6}|#x[\da-f]{2,5}|[a-z]{2,8}\d{0,2});", re.IGNORECASE)
_UNSEEN = re.compile(r"<(script|style)\b.*?(</\1>|$)|<!--.*?(-->|$)", re.IGNORECASE)
_NEXT_ITEM = re.compile(r"(?<![.;,!?。 ]) ?</li> ?(?=<li\b)", re.IGNORECASE)
_BREAK = re.compile(rf"</?({_BLOCK})\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-z][^<>]*>", re.IGNORECASE)
_UNKNOWN = re.compile(r"-(1|9{2,5})(\.0+)?")
_NEGATIVE = re.compile(r"[-−] ?\W?\d")
_FEW_VALUES = 5


def without_html(cells: list[Scalar]) -> list[Scalar]:
    """Return the cells as text, or the same list if none has a tag or an entity."""
    whole = "\n".join([cell for cell in cells if isinstance(cell, str)])
    if not (("<" in whole and _HTML.search(whole)) or ("&" in whole and _ENTITY.search(whole))):
        return cells
    texts = {cell: _as_text(cell) for cell in set(cells) if isinstance(cell, str) and ("<" in cell or "&" in cell)}
    return [texts.get(cell, cell) if isinstance(cell, str) else cell for cell in cells]


def _as_text(cell: str) -> str:
    text = cell
    if _HTML.search(text):
        text = _TAG.sub("", _BREAK.sub(" ", _NEXT_ITEM.sub(";", _UNSEEN.sub(" ", text))))
    text = tidy(_ENTITY.sub(lambda found: html.unescape(found[0]), text))
    return cell if text == cell else text


def unknown_marks(header: str, cells: Sequence[Scalar], vocabulary: Vocabulary) -> tuple[str, ...]:
    """Return the cells that a program wrote for "unknown": "Default Title", or -1 where nothing else is negative."""
    texts = list(filter(None, map(str, dict.fromkeys(cells))))
    return (*sorted(set(vocabulary["placeholders"]).intersection(texts)), *_below_nought(header, texts, vocabulary))


def _below_nought(header: str, texts: list[str], vocabulary: Vocabulary) -> tuple[str, ...]:
    negative = {text for text in texts if text[0] in "-−" and _NEGATIVE.match(text)}
    if not negative or not all(map(_UNKNOWN.fullmatch, negative)) or len(set(map(float, negative))) > 1:
        return ()
    others = set(texts) - negative
    # Among -1, 0, 1 and 2 it is one more step of a scale.
    is_step = float(min(negative)) == -1 and not others.isdisjoint({"0", "0.0"}) and len(others) <= _FEW_VALUES
    if is_step or not others or others <= {"1", "1.0"} or suggests(header, vocabulary, "signed"):
        return ()
    return tuple(sorted(negative))
