"""Bookings at a time of day: what is refused, what is offered instead, and whose clock is meant."""

import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from slotwise import Assistant

EXAMPLE = Path(__file__).parents[2] / "examples/clinic"
DOCTORS = (EXAMPLE / "doctors.csv").read_text(encoding="utf-8")
AT_A_TIME = (
    'verbs = ["book"]\nslots.date = { type = "date" }\nslots.time = { type = "time" }\nslots.name = { type = "name" }\n'
)
CLINIC = AT_A_TIME + 'capacity = { at_once = 1, minutes = "minutes", days = "days", hours = "hours" }\nprice = "fee"'
RESTAURANTS = "id,name,food,seats\nR1,Casa Verde,italian,6\nR2,The Full Moon,british,4\nR3,Trattoria Sole,italian,8\n"
TABLES = """
    verbs = ["book"]
    slots.date = { type = "date" }
    slots.time = { type = "time", min = "18:00", max = "21:00" }
    slots.people = { type = "number" }
    slots.name = { type = "name" }
    capacity = { at_once = "seats", date = "date", time = "time", minutes = 90, takes = "people", days = ["Tue-Sun"] }
"""
LONDON = 'timezone = "Europe/London"'


def times_in(answer):
    return re.findall(r"\d\d:\d\d", answer.reply.rpartition("that I can offer")[2])


@pytest.fixture
def clinic(business):
    """Dr Patel is booked on Friday at 10:00."""
    opened = business(DOCTORS, CLINIC, top=LONDON)
    opened.book("book Dr Patel on Friday at 10")
    return opened


def test_the_example_books_half_an_hour(packaged, tmp_path):
    bot = Assistant(EXAMPLE, packaged, now="2027-01-04T10:00", store=tmp_path / "store.sqlite")
    chat = bot.conversation()
    *_, answer = map(chat.say, ["is Dr Patel free on Friday?", "the earliest one", "Ada O'Neill", "yes"])
    assert (answer.booking.holds, answer.booking.total) == ({"2027-01-08T09:00/PT30M": 1}, 60)
    bot.store.close()


@pytest.mark.parametrize(
    ("asked", "reason", "nearest"),
    [
        ("Friday at 10", "That time is taken", ["09:00", "09:30", "10:30"]),
        ("Friday at 9:45", "That time is taken", ["09:00", "09:30", "10:30"]),
        ("Friday at 11:07", "Nothing starts at that time", ["10:30", "11:00", "11:30"]),
        ("Friday at 11:45", "The hours that day are 09:00 to 12:00", ["10:30", "11:00", "11:30"]),
        ("Sunday at 10:07", "It can be booked on Monday, Tuesday, Wednesday and Friday", ["10:00", "10:30"] * 2),
    ],
)
def test_a_refusal_says_why_and_offers_the_nearest(clinic, asked, reason, nearest):
    answer = clinic.talk(f"book Dr Patel on {asked}")
    assert "not available" in answer.reply
    assert reason in answer.reply
    assert times_in(answer) == nearest
    clinic.go_on("my name is Bo Chen", "yes", "yes")
    assert len(clinic.bot.ledger.bookings()) == 1


@pytest.mark.parametrize(
    ("lines", "row", "day", "time"),
    [
        (["book Dr Patel on Friday at 10:30"], "Dr Patel", 5, "10:30"),
        (["book Dr Okafor on Friday at 10"], "Dr Okafor", 5, "10:00"),
        (["book Dr Chen tomorrow at 8"], "Dr Chen", 4, "08:00"),
        (["book Dr Patel on Friday at 10", "the later one"], "Dr Patel", 5, "10:30"),
        (["book Dr Patel on Friday at 10", "ok, half nine then"], "Dr Patel", 5, "09:30"),
        (["book Dr Patel on Friday at 10", "who else is free then?", "yes"], "Dr Okafor", 5, "10:00"),
        (["book Dr Patel on Friday at 10", "ok the next one"], "Dr Patel", 5, "10:30"),
        (["is Dr Patel around on Friday?", "none of those work", "Monday", "11ish"], "Dr Patel", 8, "11:00"),
        (["book Dr Patel on Friday at 9", "Ida Voss", "is 11 free?"], "Dr Patel", 5, "11:00"),
        (["a dentist", "whoever is free first", "yes"], "Dr Chen", 4, "08:00"),
        (["book Dr Patel on Sunday at 11", "Monday"], "Dr Patel", 8, "11:00"),
        (["book Dr Chen", "as soon as possible"], "Dr Chen", 4, "08:00"),
        (["book the earliest slot with Dr Lindqvist"], "Dr Lindqvist", 3, "12:20"),
        (["book Dr Okafor", "Friday", "after 3", "the second one"], "Dr Okafor", 5, "16:15"),
        (["book Dr Okafor on Friday afternoon", "whenever"], "Dr Okafor", 5, "14:00"),
        (["is Dr Patel available at 11 on Friday?", "yes please"], "Dr Patel", 5, "11:00"),
        (["is Dr Chen free next week?", "Thursday", "8.30 works"], "Dr Chen", 11, "08:30"),
        (["is Dr Chen free next week?", "Thursday, the latest you have", "book it"], "Dr Chen", 11, "12:30"),
        (["is the dermatologist free any day but Wednesday?", "ok the first"], "Dr Lindqvist", 6, "10:00"),
        (["what's the earliest appointment with a dentist?", "yes"], "Dr Chen", 4, "08:00"),
        (["what times are free on Friday?", "Dr Okafor at 9:45"], "Dr Okafor", 5, "09:45"),
        (["what times are free on Friday?", "the second one", "2pm"], "Dr Okafor", 5, "14:00"),
        (["I need a dentist on Tuesday morning", "Dr Chen please", "9"], "Dr Chen", 9, "09:00"),
    ],
)
def test_a_free_time_is_reached_in_peoples_own_words(clinic, lines, row, day, time):
    booking = clinic.book(*lines)
    assert (booking.row_name, booking.details["date"], booking.details["time"]) == (row, f"2027-03-{day:02}", time)


@pytest.mark.parametrize(
    ("lines", "times"),
    [
        (["Dr Patel", "what times are free on Friday?"], ["09:00", "09:30", "10:30", "11:00", "11:30"]),
        (["does Dr Patel have anything on Friday before 11?"], ["09:00", "09:30", "10:30"]),
        (["book Dr Patel", "any availability on Friday between 10 and 11?"], ["10:30", "11:00"]),
        (["is Dr Patel free on Friday after 10?", "anything earlier?"], ["09:00", "09:30"]),
        (["when is Dr Lindqvist free today?"], ["12:20", "12:40", "13:00", "13:20", "13:40"]),
    ],
)
def test_free_times_come_from_the_ledger(clinic, lines, times):
    answer = clinic.talk(*lines)
    assert (times_in(answer), answer.unused, answer.unsure) == (times, [], False)


def test_a_row_that_the_ledger_chose_is_the_one_asked_about(clinic):
    answer = clinic.talk("what times are free on Friday?", "Dr Okafor at 9", "what is the fee?")
    assert "£48.50" in answer.reply
    assert clinic.go_on("Bo Chen", "yes").booking.row_name == "Dr Okafor"


def test_moving_or_cancelling_frees_the_time_and_a_booking_is_not_in_its_own_way(clinic):
    assert clinic.go_on("move it to 10:15", "yes").booking.holds == {"2027-03-05T10:15/PT30M": 1}
    assert "Monday 8 March at 09:00" in clinic.go_on("can I move it to Monday?", "what's free that morning?").reply
    moved = clinic.go_on("the first one", "yes").booking
    clinic.book("book Dr Patel on Friday at 10")
    assert "not available" in clinic.talk("book Dr Patel on Monday at 9").reply
    clinic.bot.ledger.cancel(moved.reference)
    clinic.book("book Dr Patel on Monday at 9")


@pytest.mark.parametrize(
    ("lines", "day", "time"),
    [
        (["can I come on Monday instead?"], "2027-03-08", "10:00"),
        (["do you have anything earlier?", "9"], "2027-03-05", "09:00"),
        (["I can't make it on Friday", "Monday at 11"], "2027-03-08", "11:00"),
    ],
)
def test_whoever_has_an_appointment_and_wants_another_time_instead_moves_it(clinic, lines, day, time):
    booking = clinic.go_on(*lines, "yes").booking
    assert (booking.revision, booking.details["date"], booking.details["time"]) == (2, day, time)


def test_one_of_two_with_the_same_doctor_is_told_by_its_day(clinic):
    clinic.go_on("book Dr Patel on Monday at 9", "Ida Voss", "yes")
    assert "Monday 8 March 2027, 09:00" in clinic.go_on("cancel my booking").reply
    cancelled = clinic.go_on("the one on Monday", "yes").booking
    assert (cancelled.status, cancelled.details["date"]) == ("cancelled", "2027-03-08")


def test_what_is_recorded_stands_when_the_hours_are_cut(clinic):
    clinic.save(DOCTORS.replace("09:00-12:00,30", "11:00-12:00,30"))
    assert clinic.go_on("change the name to Bo Chen", "yes").booking.details["time"] == "10:00"


def test_the_second_yes_is_refused_and_offered_another_time(business, location):
    clinic = business(DOCTORS, CLINIC, store=location)
    first, second = clinic.bot.conversation(), clinic.bot.conversation()
    for chat, time in ((first, "10:00"), (second, "10:15")):
        chat.say(f"book Dr Patel on Friday at {time}")
        chat.say("Ida Voss")
    assert first.say("yes").booking
    refused = second.say("yes")
    assert (refused.booking, times_in(refused)) == (None, ["09:30", "10:30", "11:00"])
    second.say("10:30")
    assert second.say("yes").booking.details["time"] == "10:30"


def test_seats_are_counted_at_each_moment_and_hidden_ones_are_not_told(business):
    restaurants = business(RESTAURANTS, TABLES, table='columns.seats.use = "hidden"')
    restaurants.book("book Casa Verde for 4 people on Friday at 6pm")
    restaurants.book("book Casa Verde for 4 people on Friday at 7:30pm")
    restaurants.book("book Casa Verde for 2 people on Friday at 7pm")  # It overlaps both, which do not meet.
    assert times_in(restaurants.talk("book Casa Verde for 3 people on Friday at 8pm")) == ["21:00"]
    assert "room for" not in restaurants.talk("how many seats are free at Casa Verde on Friday at 9pm?").reply
    assert "cannot take that many" in restaurants.talk("book The Full Moon for 5 people on Friday at 7").reply
    assert restaurants.go_on("4 then", "Ida Voss", "yes").booking.details["people"] == 4


def test_a_dated_search_leaves_out_what_is_full(business):
    restaurants = business(RESTAURANTS, TABLES)
    restaurants.book("book Casa Verde for 5 people on Friday at 7")
    answer = restaurants.talk("italian restaurants with a table for 2 on Friday at 8pm")
    assert ([it["name"] for it in answer.rows], answer.matches, answer.unused) == (["Trattoria Sole"], 1, [])
    details = restaurants.go_on("book it", "Bo Chen", "yes").booking.details
    assert details == {"date": "2027-03-05", "time": "20:00", "people": 2, "name": "Bo Chen"}
    closed = restaurants.talk("which restaurants are free on Monday?")
    assert (closed.rows, "none is free" in closed.reply) == ([], True)


def test_a_time_that_is_being_chosen_is_settled_before_the_name(business):
    name = 'slots.name = { type = "name" }\n'
    clinic = business(DOCTORS, name + CLINIC.replace(name, ""))
    assert times_in(clinic.talk("I'd like to book Dr Patel, what times has she got on Friday?"))[0] == "09:00"
    assert clinic.go_on("11", "Bo Chen", "yes").booking.details["time"] == "11:00"


def test_a_user_may_say_how_long(business):
    action = AT_A_TIME + 'slots.hours = { type = "number", max = 4 }\ncapacity = { at_once = 1, minutes = "hours" }'
    rooms = business(RESTAURANTS, action)
    assert rooms.book("book Casa Verde on Friday at 11pm for 3 hours").holds == {"2027-03-05T23:00/PT180M": 1}
    assert "That time is taken" in rooms.talk("book Casa Verde on Saturday at 1am for 1 hour").reply


def test_hours_may_have_a_column_for_each_weekday(business):
    rows = 'id,name,mo,tu,we,th,fr,sa,su\n1,Ash Room,9-10,,CLOSED,9-10,"09:00-10:00, 14:00-15:00",CLOSED,CLOSED\n'
    hours = 'hours = ["mo", "tu", "we", "th", "fr", "sa", "su"]'
    rooms = business(rows, AT_A_TIME + f"capacity = {{ at_once = 1, minutes = 60, {hours} }}")
    assert times_in(rooms.talk("is Ash Room free on Friday?")) == ["09:00", "14:00"]
    assert "Monday, Thursday and Friday" in rooms.talk("book Ash Room on Tuesday at 9").reply


def test_hours_that_cross_midnight_belong_to_the_day_that_they_start(business):
    bar = business(RESTAURANTS, AT_A_TIME + 'capacity = { at_once = 1, minutes = 60, hours = "Fri 22:00-02:00" }')
    assert bar.book("book Casa Verde on Saturday at 1am").holds == {"2027-03-06T01:00/PT60M": 1}
    for asked in ("Friday at 1am", "Saturday at 1:30am", "Saturday at 10pm"):
        assert "not available" in bar.talk(f"book The Full Moon on {asked}").reply


@pytest.mark.parametrize(
    ("day", "taken", "free"),
    [
        ("28 March", "2:30am", "3am"),  # The clocks go forward, so two hours from midnight end at three.
        ("31 October", "12:45am", "2am"),
    ],
)
def test_a_booking_lasts_as_long_across_a_change_of_the_clocks(business, location, day, taken, free):
    rooms = business(RESTAURANTS, AT_A_TIME + "capacity = { at_once = 1, minutes = 120 }", top=LONDON, store=location)
    rooms.book(f"book Casa Verde on {day} at 00:00")
    assert "That time is taken" in rooms.talk(f"book Casa Verde on {day} at {taken}").reply
    rooms.book(f"book Casa Verde on {day} at {free}")


def test_the_repeated_hour_is_real_time_and_the_skipped_one_is_none(business):
    rooms = business(RESTAURANTS, AT_A_TIME + "capacity = { at_once = 1, minutes = 90 }", top=LONDON)
    rooms.book("book Casa Verde on 31 October at 1:30am")  # It ends at 02:00 on the clock.
    rooms.book("book Casa Verde on 31 October at 2am")
    assert "The clocks go forward" in rooms.talk("book Casa Verde on 28 March at 1:30am").reply


def test_tomorrow_is_the_callers_and_the_past_is_the_domains(business):
    clinic = business(DOCTORS, CLINIC, top=LONDON)
    # It is Thursday 09:30 in London, and Wednesday 23:30 in Honolulu.
    moment = {"now": datetime(2027, 3, 4, 9, 30, tzinfo=UTC), "timezone": "Pacific/Honolulu"}
    assert "already passed" in clinic.talk("book Dr Chen tomorrow at 9am", **moment).reply
    summary = clinic.go_on("10am", "Ida Voss", **moment).reply
    assert "Thursday 4 March 2027; time: 10:00" in summary
    assert "Times are those of London" in summary


def test_a_booking_by_the_day_keeps_its_time_once_times_are_counted(business):
    clinic = business(DOCTORS, AT_A_TIME + 'capacity = { per_day = 8, date = "date" }')
    clinic.book("book Dr Patel on Friday at 10:00")
    clinic.save(action=CLINIC)
    assert times_in(clinic.talk("is Dr Patel free on Friday?")) == ["09:00", "09:30", "10:30", "11:00", "11:30"]


def test_in_chinese(business):
    rows = "id,名称,出诊日,时间段,价格\n1,王医生,周一至周五,9:00-11:00,50元\n"
    rows += '2,李医生,周二、周四,"9:00-10:00,14:00-16:00",80元\n'
    action = AT_A_TIME.replace('["book"]', '["预约", "约"]\nlabel = "预约"')
    action += 'capacity = { at_once = 1, minutes = 30, days = "出诊日", hours = "时间段" }\nprice = "价格"'
    clinic = business(rows, action, top='language = "zh"')
    booking = clinic.talk("预约王医生周五上午十点", "张伟", "确认").booking
    assert booking.reference in clinic.go_on("我的预约号是多少？").reply
    assert "50元" in clinic.go_on("一共多少钱？").reply
    assert times_in(clinic.talk("王医生周五有哪些时间有空？")) == ["09:00", "09:30", "10:30"]
    assert clinic.go_on("最早的", "李娜", "确认").booking.details["time"] == "09:00"
    assert "已经约满" in clinic.talk("预约王医生周五十点").reply
    details = clinic.talk("李医生下周有号吗", "周四下午", "三点", "赵强", "确认").booking.details
    assert (details["date"], details["time"]) == ("2027-03-11", "15:00")
