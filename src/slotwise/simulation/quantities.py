"""Numbers, times and dates as people write them."""

from datetime import date

from slotwise.simulation.phrases import Phraser

_SCALES = {"myriads": 10_000, "thousands": 1000, "hundreds": 100}


def say_number(phraser: Phraser, number: float, *, in_words: bool, k: bool, money: bool) -> str:
    """`k` allows "20k", and `money` gives a fraction two places."""
    whole = int(number)
    if whole != number:
        return f"{number:.2f}" if money and round(number, 2) == number else str(number)
    # Few people spell out more than two significant digits.
    if in_words and 0 <= whole < 10**6 and len(str(whole).rstrip("0")) <= 2:
        return _spell(phraser, whole)
    if k and whole >= 1000 and whole % 500 == 0 and phraser.chance(0.6 if whole >= 10_000 else 0.2):
        return phraser.say("numeral.k", n=f"{whole / 1000:.15g}")
    return f"{whole:,}" if phraser.chance(0.4) else str(whole)


def say_time(phraser: Phraser, time: str) -> str:
    hours, minutes = map(int, time.split(":"))
    dial = (hours - 1) % 12 + 1
    special = [rule for rule in (f"time.minute_{minutes}", f"time.{time}") if rule in phraser.book.rules]
    rule = phraser.rng.choice(special) if special and phraser.chance(0.25 if minutes else 0.65) else "time.digits"
    return phraser.say(
        rule,
        H=str(hours),
        HH=f"{hours:02}",
        MM=f"{minutes:02}",
        h=str(dial),
        hour=phraser.book.words["ones"][dial],
        half=phraser.say("time.am" if hours < 12 else "time.pm"),
        daypart=phraser.say("time.morning" if hours < 12 else "time.afternoon" if hours < 18 else "time.evening"),
    )


def say_date(phraser: Phraser, iso: str, today: date, *, relative: bool, bound: bool) -> str:
    day, words = date.fromisoformat(iso), phraser.book.words
    ahead = (day - today).days
    rules = ["date.coming" if 0 <= ahead < 300 else "date.full"]
    if relative and f"date.in_{ahead}" in phraser.book.rules:
        rules = [f"date.in_{ahead}"]
    elif relative and 0 < ahead < 7:
        rules = ["date.this_week"] * 4 + ["date.in_days"] * (not bound)
    month = words["months"][day.month - 1]
    return phraser.say(
        phraser.rng.choice(rules),
        d=str(day.day),
        dth=phraser.rewrite("ordinal", str(day.day)),
        month=month,
        mon=month[:3],
        year=str(day.year),
        weekday=words["weekdays"][day.weekday()],
        iso=iso,
        n=str(ahead),
    )


def _spell(phraser: Phraser, number: int) -> str:
    ones, tens = phraser.book.words["ones"], phraser.book.words["tens"]
    if number < len(ones):
        return ones[number]
    for scale, size in _SCALES.items():
        if number >= size and f"numeral.{scale}" in phraser.book.rules:
            text = phraser.say(f"numeral.{scale}", a=_spell(phraser, number // size))
            rest = number % size
            return phraser.say(f"numeral.{scale}_and", a=text, b=_spell(phraser, rest)) if rest else text
    return phraser.say("numeral.tens", a=tens[number // 10], b=ones[number % 10]) if number % 10 else tens[number // 10]
