import pytest

from slotwise import SlotwiseError
from slotwise.domains import load_domain
from slotwise.domains.hours import read_days, read_hours, time_of


@pytest.mark.parametrize(
    ("text", "days"),
    [
        *((it, "024") for it in ("Mon, Wed, Fri", "mon/wed/fri", "Mondays, Wednesdays & Fridays", "周一三五")),
        *((it, "01234") for it in ("Mon-Fri", "Monday to Friday", "weekdays", "Mo–Fr", "周一至周五", "工作日")),
        *((it, "123456") for it in ("daily except Monday", "closed Mondays", "Tue-Sun")),
        ("Fri-Mon", "0456"),
        *((it, None) for it in ("sometimes", "Monday mornings", "Mon-", "", "1st Monday")),
    ],
)
def test_days(text, days):
    assert read_days(text, "zh") == (days and set(map(int, days)))


@pytest.mark.parametrize(
    ("text", "monday", "saturday"),
    [
        *((it, "09:00-17:00", "09:00-17:00") for it in ("09:00-17:00", "9-5", "9am to 5pm", "9-5pm", "0900-1700")),
        ("6-10pm", "18:00-22:00", "18:00-22:00"),
        ("9-12, 1-5", "09:00-12:00 13:00-17:00", "09:00-12:00 13:00-17:00"),
        ("22:00-02:00", "22:00-02:00", "22:00-02:00"),
        ("Mon-Fri 9:00-17:30; Sat 10-2", "09:00-17:30", "10:00-14:00"),
        ("9-5 Mon-Fri, 10-2 Sat", "09:00-17:00", "10:00-14:00"),
        ("9-5, closed Saturdays", "09:00-17:00", ""),
        ("周一至周五 上午9点-下午5点，周六休息", "09:00-17:00", ""),
    ],
)
def test_hours(text, monday, saturday):
    week = read_hours(text, "en" if text.isascii() else "zh")
    assert [" ".join("-".join(map(time_of, it)) for it in week[day]) for day in (0, 5)] == [monday, saturday]


@pytest.mark.parametrize("text", ["by appointment", "9-5 in summer", "from 9", "25:70-26:90", "Mon 9-5 Tue"])
def test_hours_are_read_whole_or_not_at_all(text):
    assert read_hours(text, "en") is None


@pytest.fixture
def load(tmp_path):
    def loaded(line):
        (tmp_path / "rows.csv").write_text(
            "id,name,days,opens,closes,length,cost\n1,Ash,Mon,09:00,12:00,1 hour,5\n2,Elm,ask us,13:00,17:00,45 min,6\n"
        )
        (tmp_path / "domain.toml").write_text(
            'name = "rooms"\n[tables.room]\nfile = "rows.csv"\nkey = "id"\ncolumns.cost.use = "hidden"\n'
            f'[actions.booking]\nverbs = "book"\nslots.date.type = "date"\nslots.time.type = "time"\n{line}'
        )
        return load_domain(tmp_path)

    return loaded


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("capacity = { date = 'date' }", "just one of `per_day`, `at_once` and `stock`"),
        ("capacity = { stock = 3, date = 'date' }", "`date` does not go with `stock`"),
        ("capacity = { per_day = 3, minutes = 30 }", "`minutes` does not go with `per_day`"),
        ("capacity = { at_once = 1 }", "how long a booking lasts"),
        ("capacity = { at_once = 1, minutes = 'name' }", "'name' holds no length of time"),
        ("capacity = { at_once = 1, minutes = 30, time = 'hour' }", "no slot of type time.*choose from: time, opens"),
        ("capacity = { at_once = 1, minutes = 30, days = 'dayz' }", "no column and cannot be read"),
        ("price = 'cost'", "hidden, and a total would show it"),
        ("price = 'name'", "unknown column of numbers 'name'"),
        ("price = { column = 'length', per = 'time' }", "no slot of type number or date"),
    ],
)
def test_a_faulty_capacity_or_price_is_named(load, line, message):
    with pytest.raises(SlotwiseError, match=rf"domain\.toml: actions\.booking.*{message}"):
        load(line)


def test_the_owner_is_told_of_a_row_that_cannot_be_booked(load, caplog):
    load("capacity = { at_once = 1, minutes = 'length', days = 'days', hours = ['opens', 'closes'] }")
    assert "column 'days' has no days like Mon-Fri in row 3" in caplog.text
