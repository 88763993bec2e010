"""What callers' words do to a booking's details, through whole conversations. The wordings are model-written.

Today is Wednesday 3 March 2027. A case is `message | slot=value, ...`, where `?` means that the slot is asked about.
"""

import json

import pytest


def cases(text):
    rows = (line.partition("|") for line in text.strip().splitlines())
    parsed = [
        (said.strip(), dict(it.strip().split("=", 1) for it in wanted.split(";") if it.strip()))
        for said, _, wanted in rows
    ]
    return pytest.mark.parametrize(("said", "wanted"), parsed, ids=[said for said, _ in parsed])


def details(chat):
    """Those that a yes would record, with `?` for one that must be given again first."""
    draft = json.loads(chat.saved())["progress"]["notes"]["draft"] or {"details": {}, "unsure": {}}
    told = {name: str(value).removeprefix("2027-") for name, value in draft["details"].items()}
    return told | dict.fromkeys(draft["unsure"], "?")


def changes(bot, lines, said):
    """What the messages in `said`, which `//` separates, change after those in `lines`."""
    chat, recorded = bot.conversation(), {}
    for line in lines:
        if booking := chat.say(line).booking:
            recorded = {name: str(value).removeprefix("2027-") for name, value in booking.details.items()}
    before = details(chat) or recorded
    for line in said.split(" // "):
        chat.say(line)
    return {name: value for name, value in details(chat).items() if before.get(name) != value}


STAY = ["book Quince Yard on 9 August for 3 nights, 2 guests", "Ida Voss", "ida@example.org"]  # A Monday.
MEAL = ["book Quince Yard on 13 August at 7pm for 4 people", "Ida Voss", "020 7946 0321", "none"]  # A Friday.
HIRE = ["book Quince Yard from 9 to 12 August, 2 adults and 1 child, twin"]


@pytest.mark.parametrize("is_recorded", [False, True], ids=["draft", "recorded"])
@cases("""
    add 1 night | nights=4
    one more night | nights=4
    can we stay an extra night? | nights=4
    another night please | nights=4
    I'd like to book another night | nights=4
    extend it by 2 nights | nights=5
    extend my stay at Quince Yard for two more days | nights=5
    is it possible to stay a night longer? | nights=4
    add a couple of nights | nights=5
    extend by a week | nights=10
    extend by 2 | nights=5
    extend it to 5 nights | nights=5
    one more night, so 4 nights | nights=4
    one more night, so 6 nights | nights=?
    a few more nights | nights=?
    one more night at each end | nights=?
    +1 night | nights=4
    -1 night | nights=2
    nights 4 guests 3 | nights=4; guests=3
    4 nights 3 guests | nights=4; guests=3
    add Sunday night | date=?; nights=?
    can we also stay on Thursday | date=?; nights=?
    change the day | date=?
    change the number of people | guests=?
    my son is joining us, plus his girlfriend | guests=?
    change the name to Foss | name=?
    same nights but a week on | date=?
    arrive on the 8th and keep the same departure date | date=08-08; nights=4
    start two days sooner, same checkout | date=08-07; nights=5
    we won't need the last two nights | nights=?
    drop the first 2 nights | date=08-11; nights=1
    2 nights in addition | nights=5
    make it 2 adults and a 5 year old | guests=?
    make it the following Monday | date=?
    one night less | nights=2
    two fewer nights | nights=1
    knock a night off | nights=2
    shorten it by a day | nights=2
    cancel one night | nights=2
    cancel the last night | nights=2
    drop the first night | date=08-10; nights=2
    add a night at the start | date=08-08; nights=4
    cut it down to 2 nights | nights=2
    take 5 nights off | nights=?
    change it by 2 nights | date=?
    change the nights from 3 to 5 | nights=5
    make it a week | nights=7
    make it 4 or 5 nights | nights=?
    make it at least 4 nights | nights=?
    I don't need another night |
    move it to the 16th | date=08-16
    make it the 4th | date=08-04
    change it to the 27th | date=08-27
    can we do Tuesday instead? | date=08-10
    move it to Sunday | date=08-08
    move it to Saturday | date=08-07
    move it to Friday | date=?
    move it to Friday // the 13th | date=08-13
    move it to tomorrow | date=03-04
    move it to 2 September | date=09-02
    move it from the 9th to the 16th | date=08-16
    move it to Monday the 16th | date=08-16
    move it to Monday the 17th | date=?
    change it to 20-22 August | date=08-20; nights=2
    change it to the 20th to the 25th | date=08-20; nights=5
    a day later | date=08-10
    move it two days earlier | date=08-07
    push it back a week | date=08-16
    bring the booking forward by one day | date=08-08
    postpone it by a fortnight | date=08-23
    make it the following week | date=08-16
    make it the day before | date=08-08
    move it by 2 days | date=?
    move it forward a day | date=?
    move it to September | date=?
    move it a month later | date=?
    we will arrive a day earlier | date=08-08; nights=?
    we arrive on the 10th | date=08-10
    we leave on the 14th | nights=5
    check out on 11 August | nights=2
    change the departure date to Saturday | nights=5
    can we stay until Friday? | nights=4
    extend it to the 15th | nights=6
    we'll leave a day early | nights=2
    check out two days later | nights=5
    we arrive on the 10th and leave on the 15th | date=08-10; nights=5
    we leave on 2 August | nights=?
    one more person | guests=3
    add two guests | guests=4
    my sister is coming too | guests=3
    2 more people are joining us | guests=4
    one of us can't come | guests=1
    one guest fewer | guests=1
    add a night and 2 guests | nights=4; guests=4
    one more night and make it 3 guests | nights=4; guests=3
    2 more nights for 3 people | nights=5; guests=3
    there will be 5 of us | guests=5
    we are 3 now | guests=3
    make it 3 | nights=?; guests=?
    add one more | nights=?; guests=?
    make it 3 rooms |
    change the name to Ida Sunday | name=Ida Sunday
    change the email to voss@example.net | email=voss@example.net
    change my surname to Foss | name=?
""")
def test_a_change_to_a_stay_is_relative_to_it(places, is_recorded, said, wanted):
    assert changes(places("stay"), [*STAY, *["yes"] * is_recorded], said) == wanted


@cases("""
    an hour later | time=20:00
    half an hour earlier | time=18:30
    push it back 15 minutes | time=19:15
    an hour and a half later | time=20:30
    can we come 45 mins later? | time=19:45
    move it by an hour | time=?
    change the time to 8 | time=20:00
    make it 8:30 | time=20:30
    make it 9pm | time=21:00
    make it 8 | time=?; people=?
    make it 2 | people=2
    change it from 7 to 8pm | time=20:00
    move it from Friday to Saturday | date=08-14
    Saturday instead of Friday | date=08-14
    not Friday, Thursday | date=08-12
    no make it Saturday | date=08-14
    Thursday, sorry, Saturday | date=08-14
    Thursday or Saturday | date=?
    Saturday does not suit |
    my train leaves on Saturday | date=?
    same time the next day | date=08-14
    make it half past midnight | date=08-14; time=00:30
    make it 00:30 // make it 11pm | time=23:00
    2 extra, same time | people=6
    can we push it to 8 | time=20:00
    we're down to 3 | people=3
    we'll be 4 adults plus 2 children | people=6
    a bit later please |
    we have a show at 9pm | time=?
    six at 8 | time=20:00; people=?
    I have a table on Friday, can it be Saturday? | date=08-14
    two more | people=6
    we are one short | people=3
    two of us have dropped out | people=2
    add a birthday cake for 2 people | people=?
    change the number to 020 7946 0999 | phone=020 7946 0999
    note: we may cancel if it rains on Sunday | note=we may cancel if it rains on Sunday
    change the note to two high chairs | note=two high chairs
""")
def test_a_change_to_a_meal(places, said, wanted):
    assert changes(places("meal"), MEAL, said) == wanted


@cases("""
    one more night | departure=08-13
    a day later | arrival=08-10; departure=08-13
    move it to the 16th | arrival=08-16; departure=08-19
    we arrive on the 10th | arrival=08-10
    arrive a day earlier | arrival=08-08
    we leave on the 15th | departure=08-15
    departure Saturday | departure=08-14
    make it 5 nights | departure=08-14
    the 16th | arrival=?; departure=?
    one more person | adults=?; children=?
    one more kid | children=2
    3 adults and 2 kids | adults=3; children=2
    a double, not a twin | bed=double
    a small double | bed=small double
    double or twin | bed=?
""")
def test_a_change_between_two_dates(places, said, wanted):
    assert changes(places("hire"), HIRE, said) == wanted


@cases("""
    for 2 nights from Friday | date=03-05; nights=2
    12-15 April | date=04-12; nights=3
    from Friday to Monday | date=03-05; nights=3
    Friday until Sunday for 2 people | date=03-05; nights=2; guests=2
    from 30 March to 2 April | date=03-30; nights=3
    between the 10th and the 14th | date=03-10; nights=4
    arriving Saturday and leaving Tuesday | date=03-06; nights=3
    check in tomorrow, check out on the 8th | date=03-04; nights=4
    tomorrow, leaving the next day | date=03-04; nights=1
    12-15 April for 2 nights | date=04-12; nights=?
    Friday through Sunday | date=03-05; nights=?
    for a week from Friday | date=03-05; nights=7
    for a fortnight starting 1 June | date=06-01; nights=14
    for 2 nights, a week from Friday | date=03-12; nights=2
    for a night tomorrow | date=03-04; nights=1
    for 3 days on Friday | date=03-05; nights=?
    in 3 days for 2 nights | date=03-06; nights=2
    checking out on Sunday | date=?; nights=?
    next weekend | date=?
    in June | date=?
    on 15 March next year | date=2028-03-15
    on the first Friday in June | date=06-04
    on Tuesday 10 March | date=?
    on Tuesday 14 April // Tuesday | date=04-13
    on Tuesday 14 April // the 14th | date=04-14
    on 31 April | date=?
    on Friday and Saturday | date=?
    after Friday | date=?
    every Friday | date=?
    on the Friday before my birthday | date=?
    on 04/05/2027 | date=05-04
    for 2 | guests=2
    3 rooms on Friday | date=03-05
    on Friday // 3 | date=03-05; nights=3
    on Friday // two weeks | date=03-05; nights=14
    on Friday // until Monday | date=03-05; nights=3
    on Friday // 2 people | date=03-05; guests=2
    on Friday // 2 dogs | date=03-05
    on Friday // one moment | date=03-05
    on Friday // 2-3 | date=03-05; nights=?
""")
def test_a_stay_is_read_whole_or_asked_about(places, said, wanted):
    assert changes(places("stay"), [], f"book Quince Yard {said}") == wanted


@cases("""
    tomorrow at 7 for 2 | date=03-04; time=19:00; people=2
    on Friday at 8 in the morning | date=03-05; time=08:00
    tonight at 9 | date=03-03; time=21:00
    for dinner on Friday at 9 | date=03-05; time=21:00
    on Friday at 9 | date=03-05; time=?
    on Friday at 9 // pm | date=03-05; time=21:00
    on Friday after 7 | date=03-05; time=?
    on Friday between 7 and 8 | date=03-05; time=?
    on Friday at 7 or 8 | date=03-05; time=?
    on Friday at 7pm EST | date=03-05; time=?
    on Friday // 8 | date=03-05; time=20:00
    on Friday // around 8ish | date=03-05; time=20:00
    on Friday // 8pm Sydney time | date=03-05; time=?
    on Friday // 8pm Sydney time // yes | date=03-05; time=20:00
    on Friday // any time but 8pm | date=03-05
    at 8pm // any night but Friday | time=20:00
    at 8pm // I'm abroad on Friday | date=?; time=20:00
    at 8pm // ideally Friday for our anniversary | date=03-05; time=20:00
    at 8pm // Friday gone | time=20:00
    at 8pm // roughly the 9th | date=?; time=20:00
    on Octobr 9th | date=?
    for 2 people on Novmbr 9th | date=?; people=2
    on 9 May, I mean 2029 | date=?
    on Friday, last name Voss | date=03-05; name=?
    on the 12th June, we'd like the terrace | date=06-12
    on Friday // seven thirty | date=03-05; time=19:30
    on Friday // 630 | date=03-05; time=18:30
    on Friday // 7 99 | date=03-05
    at 7pm // give me a second | time=19:00
    at 7pm // somewhere in the sun | time=19:00
    at 7pm // the first | date=04-01; time=19:00
    at 7pm // sat | date=03-06; time=19:00
    on Friday // 1945 | date=03-05; time=19:45
    for 2 at 8:30 tonight | date=03-03; time=20:30; people=2
    on Friday at 7:30 no I mean 8:30 | date=03-05; time=20:30
    in 2 hours | date=03-03; time=14:00
    at 7pm // I'll call back tomorrow | date=?; time=19:00
    on Friday // a party of 6 | date=03-05; people=6
    tonight at midnight | date=03-04; time=00:00
    tonight at 1:15am | date=03-04; time=01:15
    on Friday night at 12:30am | date=03-06; time=00:30
    on Friday night // 1am | date=03-06; time=01:00
    today // 00:30 | date=03-04; time=00:30
    on Saturday at 00:30 | date=03-06; time=00:30
    for three weeks from tomorrow | date=03-25
    at 7pm // ten days from Monday | date=03-18; time=19:00
    at 7pm // the day before 2 April | date=04-01; time=19:00
    at 7pm // Saturday 13 20:15 | date=03-13; time=20:15
    at 7pm // 12th | date=03-12; time=19:00
    at 7pm // from Friday to Sunday | date=?; time=19:00
    on the 2nd floor |
    under the name Sunday Okoro for tomorrow | date=03-04; name=Sunday Okoro
    tomorrow, first name Ida last name Voss | date=03-04; name=Ida Voss
""")
def test_a_day_and_a_time_are_read_whole_or_asked_about(places, said, wanted):
    assert changes(places("meal"), [], f"book Quince Yard {said}") == wanted


@cases("""
    on Friday at 11 | date=03-05; time=23:00
    on Friday at 1:30am | date=03-05; time=01:30
    tonight at 1 | date=03-04; time=01:00
    on Friday at 3am | date=03-05
    on Friday at 11:30pm // an hour later | date=03-06; time=00:30
""")
def test_hours_may_cross_midnight(places, said, wanted):
    assert changes(places("late"), [], f"book Quince Yard {said}") == wanted


@pytest.mark.parametrize(
    ("kind", "said", "wanted"),
    [
        ("order", "book 3 Quince Yard // one more", {"quantity": "4"}),
        ("order", "book 2 baskets from Quince Yard", {"quantity": "2"}),
        ("show", "book 3 tickets for Quince Yard // add a ticket", {"seats": "4"}),
    ],
)
def test_a_slot_may_count_what_is_booked(places, kind, said, wanted):
    assert changes(places(kind), [], said) == wanted


@pytest.mark.parametrize(
    "said",
    [
        "book Quince Yard for 4 people",
        "book Quince Yard for our 4th anniversary",
        "book Quince Yard for 2 nights and 4 adults",
    ],
)
def test_a_count_that_no_slot_takes_is_not_searched_for(places, said):
    assert places("order").conversation().say(said).state == {"place": {"name": "Quince Yard"}}


def test_typed_dates_follow_the_domains_order(places):
    assert changes(places("stay", 'dates = "month-first"'), [], "book Quince Yard on 04/05/2027") == {"date": "04-05"}


@cases("""
    3 couples | people=6
    4 of us and 2 of them are vegan | people=4
    a couple | people=2
    two couples and a child | people=5
    2 adults and 3 kids | people=5
    3 kids, 2 adults | people=5
    2 adults 2 children | people=4
    4 grown-ups + 1 teenager | people=5
    half a dozen | people=6
    just me | people=1
    me and my husband | people=2
    my partner and I | people=2
    myself and 5 others | people=6
    me, my wife, my parents and our 3 children | people=7
    5 people: 3 adults and 2 children | people=5
    2 adults and 2 kids, 4 in total | people=4
    6 people including 2 children | people=6
    4 people and I would like the terrace | people=4
    4, my wife is vegan | people=4
    there will be seven of us | people=7
    one of us smokes |
    one of us is vegan |
    I have 2 toddlers with me | people=?
    me plus one | people=2
    me + 3 | people=4
    2 + 2 | people=?
    me and Tom | people=?
    4 of us and 2 of them | people=?
    3 scouts and 2 adults | people=?
    2 adults, 3 scouts | people=?
    2 adults and the neighbours | people=?
    2 adults and a baby | people=?
    2 adults and our neighbour | people=?
    me and the kids | people=?
    my wife and 2 kids | people=?
    3 friends | people=?
    2 families | people=?
    4 people and 2 kids | people=?
    4 plus my wife | people=?
    4 and 2 kids | people=?
    4 + 2 | people=?
    about 10 | people=?
    3 adults 3 bairns | people=?
    up to 8 people | people=?
    5 or 6 | people=?
    4, maybe 5 | people=?
    2 tables of 4 | people=4
    2.5 |
""")
def test_a_party_is_added_up_or_asked_about(places, said, wanted):
    assert changes(places("meal"), ["book Quince Yard tomorrow at 7pm"], said) == wanted


@cases("""
    Sunday Okoro | name=Sunday Okoro
    Tuesday | name=Tuesday
    April Monday | name=April Monday
    Thu Trang | name=Thu Trang
    thu trang | name=thu trang
    Lan To | name=Lan To
    lan to | name=lan to
    An Do | name=An Do
    Nguyễn Thị Mỹ | name=Nguyễn Thị Mỹ
    Oh Yuna | name=Oh Yuna
    Sun Wei | name=Sun Wei
    May Day | name=May Day
    Easter Jones | name=Easter Jones
    Will May | name=Will May
    Tom Price | name=Tom Price
    Ida North | name=Ida North
    Ida Book | name=Ida Book
    Piet ten Brink | name=Piet ten Brink
    Dr. J. O'Neill-Smith | name=Dr. J. O'Neill-Smith
    Mr and Mrs Rao | name=Mr and Mrs Rao
    Ida and Tom Voss | name=Ida and Tom Voss
    Voss, Ida | name=Voss, Ida
    Sam Hill, Jr. | name=Sam Hill, Jr
    María de los Ángeles García y López | name=María de los Ángeles García y López
    Иван Петров | name=Иван Петров
    प्रिया शर्मा | name=प्रिया शर्मा
    王芳 | name=王芳
    hello, I'm Ida Voss | name=Ida Voss
    hey it's Ida Voss here | name=Ida Voss
    oh it's me, Ida Voss | name=Ida Voss
    Ida Voss is the name | name=Ida Voss
    you can call me Ida | name=Ida
    please put it under Friday Eze, thanks | name=Friday Eze
    my name's ida voss | name=ida voss
    Ida Voss and my email is iv@example.org | name=Ida Voss; email=iv@example.org
    Ida Voss iv@example.org | name=Ida Voss; email=iv@example.org
    Ida Voss, 3 guests | name=Ida Voss; guests=3
    Ida Voss, and make it Saturday | name=Ida Voss; date=03-06
    sorry, make it Saturday | date=03-06
    no, Saturday | date=03-06
    next Monday | date=03-08
    hiya |
    good morning |
    ok |
    thanks |
    not sure |
    one moment |
    why do you need it |
    it's for my wife |
    I'm vegetarian |
    same as last time |
    will do |
    Ida Voss vegetarian | name=?
    my first name is Ida my last name is Voss | name=Ida Voss
    My Son Nguyen | name=My Son Nguyen
    No Min-woo | name=No Min-woo
    JUNE MAY SMITH | name=JUNE MAY SMITH
    Ida Midnight | name=Ida Midnight
    Sat Patel | name=Sat Patel
    Christmas Jones | name=Christmas Jones
    that'd be Ida Voss | name=Ida Voss
    my wife, Ida Voss | name=Ida Voss
    sure thing, Ida Voss | name=Ida Voss
    Name: Ida Voss Email: iv@example.org | name=Ida Voss; email=iv@example.org
    good question |
    John Smith 3rd | name=?
    Voss. Ida Voss. | name=?
    Ida V0ss | name=?
    Ida with an A | name=?
    Ida or Tom | name=?
    Ida, sorry, Ada | name=?
    Suharto | name=Suharto
    Ida Pool | name=Ida Pool
    Ida voss | name=Ida voss
    it's ida | name=ida
    hbu | name=?
    Garden view | name=?
    Deciding | name=?
    Ahhh | name=?
    Stick with that | name=?
    okoro | name=?
    okoro // yes | name=okoro
    okoro // okoro | name=okoro
    hbu // no // yes | name=?
    hbu // Ida Voss | name=Ida Voss
""")
def test_the_answer_to_what_name_is_a_name(places, said, wanted):
    assert changes(places("stay"), ["book Quince Yard tomorrow for 2 nights, 2 guests"], said) == wanted


@cases("""
    ida&tom@example.org | email=ida&tom@example.org
    o'neill+inn@mail.example.co.uk. | email=o'neill+inn@mail.example.co.uk
    _ida=1@example.org | email=_ida=1@example.org
    it's <ida@Example.ORG>, thanks | email=ida@example.org
    email:ida@example.org | email=ida@example.org
    friday.2nights@example.org | email=friday.2nights@example.org
    cancel@example.org | email=cancel@example.org
    not ida@example.org but voss@example.org | email=voss@example.org
    ida. voss@example.org | email=?
    ida voss@example.org | email=?
    i voss@example.org | email=?
    ida _voss@example.org | email=?
    ida,voss@example.org | email=?
    ida..voss@example.org | email=?
    ida@example.com. au | email=?
    ida@example.co in | email=?
    ida@example.co .nz | email=?
    ida@example,org | email=?
    ida@ example.org | email=?
    ida@example.org.Thanks | email=?
    ida@example.org or tom@example.org | email=?
    ida at example dot org |
    ida@example.org but without the a | email=?
    ida@example.cmo | email=?
    ida@hotmial.example // yes | email=ida@hotmial.example
""")
def test_an_email_address_is_read_whole_or_asked_about(places, said, wanted):
    assert changes(places("stay"), STAY[:2], said) == wanted


@cases("""
    020 7946 0321 | phone=020 7946 0321
    call +44 (0)20 7946 0321 please | phone=+44 (0)20 7946 0321
    (415) 555-0132 | phone=(415) 555-0132
    415.555.0132 | phone=415.555.0132
    06 39 98 12 34 | phone=06 39 98 12 34
    020 7946 0321 ext. 44 | phone=020 7946 0321 ext. 44
    07700 900123 5 people | phone=07700 900123; people=5
    +44 20 79 46 | phone=?
    O20 7946 0321 | phone=?
    020 7946 032l | phone=?
    oh two oh 7946 0321 | phone=?
    07700 9001 double 3 | phone=?
    020/7946 0321 | phone=020/7946 0321
    020 7946 0321/2 | phone=?
    020 7946 0321 or 07700 900123 | phone=?
    12345 |
""")
def test_a_phone_number_is_read_whole_or_asked_about(places, said, wanted):
    assert changes(places("meal"), MEAL[:2], said) == wanted


@pytest.mark.parametrize(
    "note",
    [
        "we might need to cancel if the ferry is off",
        "please don't cancel it if we are late",
        "never mind the noise",
        "no thanks",
        "is there room for a pram?",
        "we tried to book Sloe Mill on Sunday",
        "seat us near 2AAAA-2AAAA",
        "one more person may come",
        "nut allergy. " * 40 + "And shellfish.",
    ],
    ids=lambda note: note[:40],
)
def test_whatever_answers_a_text_slot_is_its_text(places, note):
    assert changes(places("meal"), MEAL[:3], note) == {"note": note}


@cases("""
    actually make it 5 people | people=5
    how many stars does it have? |
""")
def test_but_not_a_change_or_a_question_about_the_row(places, said, wanted):
    assert changes(places("meal"), MEAL[:3], said) == wanted


@cases("""
    再住一晚 | nights=4
    多住两晚 | nights=5
    少住一晚 | nights=2
    延长两天 | nights=5
    延长到五晚 | nights=5
    改成五晚 | nights=5
    改到16号 | date=08-16
    能不能改到周二 | date=08-10
    推迟一天 | date=08-10
    提前两天 | date=08-07
    往后推一周 | date=08-16
    14号退房 | nights=5
    住到15号 | nights=6
    提前一天退房 | nights=2
    我们想多待一天 | nights=4
    从三晚改成五晚 | nights=5
    有一个人来不了了 | guests=1
    晚一天退房 | nights=4
    10号入住15号退房 | date=08-10; nights=5
    再加一个人 | guests=3
    少一个人 | guests=1
    多住几天 | nights=?
    名字改成周一鸣 | name=周一鸣
""")
def test_a_change_in_chinese(places, said, wanted):
    lines = ["预订梅园，8月9日住三晚，两个人", "王芳", "13800138000", "是"]
    assert changes(places("住宿"), lines, said) == wanted


@cases("""
    4月12日到15日 | date=04-12; nights=3
    周五到周日 | date=03-05; nights=2
    明天住两晚，两大一小 | date=03-04; nights=2; guests=3
    明天，三天两晚 | date=03-04; nights=2
    两个大人和三个小孩 | guests=5
    两位大人一个小孩 | guests=3
    两对夫妻 | guests=4
    我和我老婆 | guests=2
    三四个人 |
    十个人左右 | guests=?
    下个月二十号 | date=04-20
    下下周一 | date=03-15
    3月10日周五 | date=?
    下周 | date=?
    三间房，明天 | date=03-04
    明天两晚两位 // 张三 | date=03-04; nights=2; guests=2; name=张三
    明天两晚两位 // 周一鸣 | date=03-04; nights=2; guests=2; name=周一鸣
    你好，我叫欧阳春，电话138 0013 8000 | name=欧阳春; phone=138 0013 8000
    明天两晚两位 // 王要强 | date=03-04; nights=2; guests=2; name=王要强
    明天两晚两位 // 李明天 | date=03-04; nights=2; guests=2; name=李明天
    明天两晚两位 // 李四 13800138000 | date=03-04; nights=2; guests=2; name=李四; phone=13800138000
    明天两晚两位 // 晚上好 | date=03-04; nights=2; guests=2
    明天两晚两位 // 你好 | date=03-04; nights=2; guests=2
    明天两晚两位 // 稍等一下 | date=03-04; nights=2; guests=2
""")
def test_a_stay_in_chinese(places, said, wanted):
    assert changes(places("住宿"), ["预订梅园"], said) == wanted


@cases("""
    明天晚上七点半，四位 | date=03-04; time=19:30; people=4
    周五晚上七点四位 // 推迟半小时 | date=03-05; time=19:30; people=4
    明天四位 // 七 | date=03-04; time=19:00; people=4
    今晚十二点 | date=03-04; time=00:00
    明天晚上七点 // 推迟三十分钟 | date=03-04; time=19:30
    明天晚上差一刻七点，四位 | date=03-04; time=18:45; people=4
    明天中午十二点差十分，四位 | date=03-04; time=11:50; people=4
    明天晚上六点过五分，四位 | date=03-04; time=18:05; people=4
    明天夜里两点，四位 | date=03-05; time=02:00; people=4
    明天晚上七点，四位 // 如果下雨可能要取消 | date=03-04; time=19:00; people=4; note=如果下雨可能要取消
""")
def test_a_meal_in_chinese(places, said, wanted):
    assert changes(places("用餐"), ["预订梅园"], said) == wanted
