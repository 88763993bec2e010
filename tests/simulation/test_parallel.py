from slotwise.simulation import open_domain, simulate
from slotwise.simulation.sources import simulate_in_parallel


def test_several_processes_give_the_dialogues_of_one():
    database, book = open_domain("bus")
    assert list(simulate_in_parallel("bus", 130, seed=4)) == list(simulate(database, 130, seed=4, phrasebook=book))
