"""Model-written values for the placeholders in Schema2QA's sentences. Each list pairs its words in every way."""

from itertools import product


def _pairs(firsts: str, lasts: str) -> tuple[str, ...]:
    return tuple(" ".join(pair) for pair in product(_each(firsts), _each(lasts)))


def _each(values: str) -> tuple[str, ...]:
    return tuple(values.split(", "))


PEOPLE = _pairs(
    "Maya, Tomas, Ingrid, Kofi, Wei, Lucia, Omar, Hannah, Ravi, Colm, Yuki, Beatrice",
    "Okafor, Lindqvist, Moreno, Whitfield, Tanaka, Novak, Haddad, Brennan, de Vries",
)
TITLES = _pairs(
    "The Last, A Quiet, Winter, The Glass, Beyond the, Salt and, Letters from the, Midnight, The Secret, Our Broken",
    "Harbor, Garden, Kingdom, Orchard, River, Promise, Machine, Island",
)
RESTAURANTS = _pairs(
    "Golden, Blue Door, Mama Rosa's, The Old, Lotus, Red Lantern, Olive Tree, Harbor, Little Fox, Copper Pot",
    "Kitchen, Grill, Bistro, Diner, Table, House, Cantina",
)
SCHOOLS = _pairs(
    "Ashford, Northgate, Lakeview, St. Brendan's, Western Plains, Kingsbridge, Redwood, Halden",
    "University, College, Institute of Technology, State, Academy",
)
COMPANIES = _pairs(
    "Brightwave, Corvex, Ironleaf, Nimbus, Tessellate, Bluepeak, Marlow, Quanta",
    "Labs, Systems, Bank, Media, Logistics, Health",
)
AWARDS = _pairs(
    "Golden Quill, Hartley, Silver Star, Meridian, Founders, National Merit, Rising Talent, Beacon",
    "Prize, Medal, Award, Fellowship",
)
CUISINES = _each(
    "Italian, Thai, Mexican, sushi, Ethiopian, barbecue, vegan, French, Korean, seafood, Lebanese, dim sum, tapas, "
    "Peruvian, soul food, Greek, Indian, pizza, Vietnamese, Cajun"
)
CITIES = _each(
    "Portland, Austin, San Mateo, Leeds, Toronto, New Haven, Boulder, Galway, Santa Fe, Madison, Perth, Ann Arbor, "
    "Savannah, Bristol, El Paso, Tacoma"
)
STATES = _each("Oregon, Texas, New Mexico, Ohio, Vermont, California, North Carolina, Utah, Florida, Maine")
COUNTRIES = _each("Canada, Ireland, Japan, Mexico, New Zealand, Spain, Kenya, Brazil, Germany, South Korea")
JOBS = _each("nurse, software engineer, teacher, accountant, product manager, chef, architect, data analyst, lawyer")
EDITIONS = _each("first, second, revised, anniversary, illustrated, collector's, deluxe, abridged")
POSTCODES = _each("94301, 10027, 60614, 73301, 02139, 98104, 30305, 85004, 48104, 97209")
ISBNS = tuple(str(9780000000000 + 73939133 * number) for number in range(1, 13))
