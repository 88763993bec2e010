"""What each of the network's outputs means."""

from typing import NamedTuple, get_args

from slotwise.dialogue import ACTS, Relation, Span, Value

OUTPUTS = ("slot_scores", "candidate_scores", "span_scores", "act_scores", "phrase")
RELATIONS: tuple[Relation, ...] = get_args(Relation)
FIRST_BOUND = RELATIONS.index("gt")

# Columns of slot_scores [S, SLOT_COLUMNS]. The first four share one softmax with the slot's candidates.
KEEP, CLEAR, ANY, POINT = range(4)
CHOICES = slice(0, 4)
REQUESTED = 4
IN_FOCUS = 5  # Its domain is the one being talked about.
SEVERAL = 6  # The turn gives it more than one candidate: "Thai or Indian", "from 50 to 80".
ORDER = slice(7, 10)  # None, ascending, descending.
POINTED_RELATION = slice(10, 10 + len(RELATIONS))
SLOT_COLUMNS = POINTED_RELATION.stop

# Columns of candidate_scores [C, CANDIDATE_COLUMNS].
SCORE = 0
RELATION = slice(1, 1 + len(RELATIONS))
ONE_OF_SEVERAL = RELATION.stop
CANDIDATE_COLUMNS = ONE_OF_SEVERAL + 1

# span_scores [S, T, 3] rate each token as the first and the last of a pointed value. Only training reads the third,
# the log probability that the token is part of a value that the message gives the slot.
TAG = 2

# act_scores [ACT_COLUMNS] start with "no act".
ACT_COLUMNS = 1 + len(ACTS)


class Outcome(NamedTuple):
    """A value that the scores give a slot."""

    value: Value | None
    probability: float
    span: Span | None = None
