"""The amounts of a Chinese message, whose column and bound its words say outright: 单价不超过四万."""

import re
from collections import defaultdict
from collections.abc import Sequence

from slotwise.dialogue import Edit, Relation, Slot, as_constraint, revise
from slotwise.language.amounts import rounded
from slotwise.language.chinese_tagging import ChineseRequest
from slotwise.language.comparisons import ABOUT, ABOUT_A_YEAR, Surroundings
from slotwise.language.measures import MONEY
from slotwise.language.slot_quantities import Option, fits, holds_years
from slotwise.language.tagging import is_listed
from slotwise.language.words import simplified
from slotwise.pipeline.grounding.account import Account
from slotwise.pipeline.grounding.quantities import OPPOSITE

_AND_MORE = re.compile("多(?!少)|来[万块元]")
_IN_THOUSANDS = re.compile(r"[\d.]+[kw]")
_FAR_MORE = 100
_REACH = 8  # Characters between an amount and its column's name.


def read_amounts(account: Account, request: ChineseRequest) -> None:
    """Put each amount under the column that its words show. The tracker's reading stands where they show none."""
    said = _amounts(account, request)
    edits: dict[str, list[Edit]] = defaultdict(list)
    settled = {at for at, tag in enumerate(request.tags) if tag.kind == "content" and not tag.word.text.isascii()}
    settled |= {at for at, tag in enumerate(request.tags) if tag.kind != "number" and tag.word.spelled}
    for places, options in said.items():
        chosen = _column(account, places, options, list(said))
        if chosen and _is_a_code(account, places, *chosen):
            settled.update(places)
        elif chosen and (own := _edits(account, request, places, *chosen)):
            for name in (chosen[0].name, *_joined_to(account, places, chosen[0])):
                edits[name] += own
            settled.update(places)
            account.claim(_with_unit(request, places, chosen[0]), chosen[0].name)
        elif not chosen and _is_incidental(account, places):
            settled.update(places)
    account.unused = [it for it in account.unused if account.spent.isdisjoint(_places_of(request, it.words))]
    for slot in (it for it in account.slots.values() if it.type == "number"):
        source = account.source(slot.name)
        if slot.name in edits:
            account.put(slot.name, revise(account.shown.get(slot.name), edits[slot.name], slot.comparison))
            account.requests = [it for it in account.requests if it != account.key(slot.name)]
        elif source and settled.issuperset(source):
            account.put(slot.name, account.shown.get(slot.name))


def read_free(account: Account, request: ChineseRequest) -> None:
    """Take 免费 and 不要钱 for the column that says so, or else for a price of nothing, unless they are a value."""
    flags = (it for it in account.slots.values() if it.type == "boolean" and it.informable)
    flag = next((it for it in flags if is_listed("free_flags", it.spoken_name, account.language)), None)
    for places in (request.within(*it) for it in request.spans("free")):
        tag, price = request.tags[places[0]], account.domain.price
        is_of_a_feature = any(it.kind == "content" and it.matters for it in request.tags[places.stop : places.stop + 1])
        if account.is_value(places) or is_of_a_feature or tag.is_dropped or (tag.question and account.has_named_row):
            continue
        if flag:
            account.put(flag.name, not tag.is_refused)
        elif price and price.informable and account.count({price.name: 0}):
            account.put(price.name, {"gt": 0} if tag.is_refused else 0)
        else:
            continue
        account.claim(places)


def _places_of(request: ChineseRequest, words: str) -> range:
    start = request.text.find(words)
    return request.within(start, start + len(words))


def _as_meant(account: Account, slot: Slot, option: Option) -> Option:
    """The w of 10w is 万, and 三年以内 looks back in a table that has no later years."""
    first, last, year = float(option.first), float(option.last), account.turn.now.year
    said = account.request.text[option.expression.start : option.expression.end]
    if said.lower().endswith("w") and "w" not in slot.unit[1].lower():
        size = 1 if "万" in slot.unit[1] else 10**4
        scaled = option._replace(first=rounded(first * size), last=rounded(last * size))
        return scaled._replace(fit="in_unit") if slot.role == "price" else scaled
    is_bare_price = slot.role == "price" and not any(slot.unit)
    if is_bare_price and "万" in simplified(said) and slot.range and 0 < slot.range[1] * _FAR_MORE < last:
        return option._replace(first=rounded(first / 10**4), last=rounded(last / 10**4))  # The column counts in 万.
    if holds_years(slot) and slot.range and first == year < last and slot.range[1] <= year:
        return option._replace(first=rounded(2 * year - last), last=year)
    return option


def _amounts(account: Account, request: ChineseRequest) -> dict[range, list[tuple[Slot, Option]]]:
    """Each amount's readings. Choices between ranges are left to the tracker, as are the numbers within names."""
    finder, said = account.turn.finder, defaultdict(list)
    used = {at for span in account.turn.used for at in request.within(*span)}
    for option in finder.quantities(request.text, account.turn.now).options:
        slot, places = finder.slots[option.slot], request.within(option.expression.start, option.expression.end)
        tag = request.tags[places[0]]
        is_own = slot.type == "number" and finder.keys[option.slot] == account.key(slot.name)
        # A cell may list 60平米, but 60平米以上 is an amount.
        is_name = request.is_name(places[0]) and not (option.fit == "in_unit" and _is_compared(account, places))
        is_free = not (is_name or tag.is_past or tag.is_dropped or places[0] in used)
        is_with_unit = option.fit == "in_unit" and request.segments[places[-1]].places.stop <= places.stop + 2
        is_amount = tag.kind != "content" or is_with_unit or option.expression.type == "date" or option.is_range
        is_amount |= bool(_IN_THOUSANDS.fullmatch(tag.word.text))
        if is_own and is_free and is_amount and option.fit not in ("other_unit", "other_reading"):
            said[places].append((slot, _as_meant(account, slot, option)))
    is_choice = any(request.tags[it[0]].is_alternative for it in sorted(said, key=min)[1:])
    is_choice &= any(_is_compared(account, it) or own[0][1].is_range for it, own in said.items())
    longest = {it: own for it, own in said.items() if not any(set(it) < set(other) for other in said)}
    return {} if is_choice else longest


def _is_incidental(account: Account, places: range) -> bool:
    """As the 二 of 研二 is, and any plain number in a story."""
    tag, is_asked = account.tags[places[0]], any(map(account.was_asked, account.slots))
    is_bare = tag.word.spelled and not _has_counter(account, places) and (len(account.tags) > 2 or not is_asked)
    return (tag.is_aside or is_bare) and not _is_compared(account, places)


def _is_compared(account: Account, places: range) -> bool:
    around = _around(account, places)
    return around.bound is not None or around.is_approximate or _is_and_more(account, places)


def _is_and_more(account: Account, places: range) -> bool:
    """As 三百多 and 十来万 are."""
    after = "".join(it.word.text for it in account.tags[places.stop : places.stop + 2])
    return bool(_AND_MORE.match(after))


def _column(
    account: Account, places: range, options: Sequence[tuple[Slot, Option]], amounts: Sequence[range]
) -> tuple[Slot, Option] | None:
    is_range = any(option.is_range and option.expression.ends for _, option in options)
    if account.tags[places[0]].is_aside and not (is_range or _is_compared(account, places)):
        return None
    others = {at for it in amounts if it != places for at in it if not _is_incidental(account, it)}
    merits = [_merit(account, places, slot, option, others) for slot, option in options]
    best = max(range(len(options)), key=lambda at: (merits[at], options[at][0].role == "price"))
    return options[best] if any(merits[best]) else None


def _merit(account: Account, places: range, slot: Slot, option: Option, others: set[int]) -> tuple[int, ...]:
    """The reasons for which an amount is this column's, the strongest first. `others` are the other amounts' words."""
    said, is_compared = option.expression, option.is_range or _is_compared(account, places)
    is_money = any(MONEY in it.units for it in (said, *said.ends))
    is_plausible = is_compared and fits(slot, option)
    is_year = holds_years(slot) and (said.type == "date" or is_plausible)
    is_in_unit = option.fit == "in_unit" or is_year or (_counts(account, places, slot) and fits(slot, option))
    is_in_unit |= is_money and slot.role == "price"
    may_be_named = is_compared or is_in_unit or (fits(slot, option) and not _is_incidental(account, places))
    may_be_named &= is_in_unit or slot.role != "price" or not _has_counter(account, places)

    def nearness(words: set[int]) -> int:
        """Words before the amount count for more than those after it."""
        near = account.in_clause(words, places) - set(places) if may_be_named else ()
        between = (range(at + 1, places.start) if at < places.start else range(places.stop, at) for at in near)
        gaps = (len(it) + _REACH // 2 * (it.stop > places.start) for it in between if others.isdisjoint(it))
        return _REACH - min([_REACH, *gaps])

    is_moved = slot.name in account.shown and account.request.has("replacing") and fits(slot, option)
    return (
        nearness(account.naming[slot.name]) * fits(slot, option),
        is_in_unit and fits(slot, option),
        is_in_unit and nearness(account.naming[slot.name]),
        is_in_unit,
        nearness(account.naming[slot.name]),
        nearness(account.evidence(slot.name)),
        is_moved or (is_plausible and account.was_asked(slot.name)),
        is_plausible and not set(places).isdisjoint(account.source(slot.name)),
        is_plausible and slot.role == "price" and not (_has_counter(account, places) or _has_subject(account, places)),
    )


def _has_subject(account: Account, places: range) -> bool:
    """Whether what stands before an amount is no thing in the table, and so says what is measured: 油耗8以下."""
    content = {at for at in account.in_clause(range(places.start), places) if account.tags[at].kind == "content"}
    word = range(max(max(content, default=0) - 1, 0), max(content, default=0) + 1)
    return (
        bool(content) and places.start - word.stop < _REACH // 2 and not account.index.find(account.request.typed(word))
    )


def _is_a_code(account: Account, places: range, slot: Slot, option: Option) -> bool:
    """As 5G is, where no row has 5 GB and many names have 5G."""
    is_single = not (option.is_range or _is_compared(account, places))
    is_coded = account.tags[places[0]].kind == "content" and account.index.find(account.request.typed(places).lower())
    return bool(is_single and (is_coded or account.is_value(places))) and not account.count({slot.name: option.first})


def _joined_to(account: Account, places: range, slot: Slot) -> list[str]:
    """The other columns of 口味和服务都在9分以上."""
    request, named = account.request, account.in_clause(account.naming[slot.name], places)
    if not (named and request.is_joined(min(named)) and request.has("each")):
        return []
    before = {min(named) - 1, min(named) - 2}
    return [it.name for it in account.slots.values() if it.type == "number" and account.naming[it.name] & before][:1]


def _has_counter(account: Account, places: range) -> bool:
    return any(account.request.within(*it)[0] == places.stop for it in account.request.spans("counters"))


def _counts(account: Account, places: range, slot: Slot) -> bool:
    """Whether the word after an amount is in its column's name, as the 分 of 9分 is in 评分."""
    label = simplified(slot.spoken_name + slot.unit[1])
    return _has_counter(account, places) and account.tags[places.stop].word.text in label


def _with_unit(request: ChineseRequest, places: range, slot: Slot) -> range:
    stop = request.segments[places[-1]].places.stop
    after = request.segments[stop : stop + 1] if stop == places.stop else []
    is_unit = after and (len(after[0].places) == 1 or request.folded(after[0].places) in "".join(slot.unit))
    return range(places.start, after[0].places.stop if is_unit and not request.is_name(stop) else stop)


def _around(account: Account, places: range) -> Surroundings:
    """The 内 of 8G内存 begins another word, and bounds nothing."""
    request, tags = account.request, account.tags
    words = (
        at
        for at in range(places.stop, len(tags))
        if tags[at].kind == "content" and request.is_whole(range(at, len(tags)))
    )
    end = next((tags[at].word.start for at in words), len(request.text))
    return Surroundings(request.text[:end], *request.span(places), account.language)


def _edits(account: Account, request: ChineseRequest, places: range, slot: Slot, option: Option) -> list[Edit]:
    around, is_refused = _around(account, places), account.tags[places[0]].is_refused
    low, high = sorted((float(option.first), float(option.last)))
    is_recent = holds_years(slot) and low < high == account.turn.now.year
    bound = None if is_recent else option.expression.bound or around.bound
    held = [it for it in OPPOSITE.values() if it in as_constraint(account.shown.get(slot.name))]
    if bound and not option.expression.ends:
        edge = rounded(high if bound in ("gt", "lte") else low)
        relation: Relation = OPPOSITE[bound] if is_refused else bound
        return [Edit(relation, edge)]
    if is_refused:
        return []
    if around.is_approximate and low == high:
        margin = ABOUT_A_YEAR if holds_years(slot) else abs(low) * ABOUT
        low, high = low - margin, high + margin
    elif low == high and _is_and_more(account, places):
        is_scaled = request.text.startswith("万", request.span(places)[1] + 1) and "万" not in slot.unit[1]
        low *= 10**4 if is_scaled else 1
        return [Edit("gte", rounded(low)), Edit("lt", rounded(low + _last_place(low)))]
    if low < high:
        return [Edit("gte", rounded(low)), Edit("lte", rounded(high))]
    if len(held) == 1:  # After 500以下, 改成800 moves the bound.
        return [Edit(held[0], rounded(low))]
    is_tracked = slot.role == "price" and account.tracked(slot.name) != account.shown.get(slot.name)
    return [] if is_tracked else [Edit("is", rounded(low))]


def _last_place(number: float) -> int:
    """100 for 300, since 三百多 is less than 400."""
    digits = str(int(number))
    return int(10 ** (len(digits) - len(digits.rstrip("0") or "0")))
