"""The structured search, and setting a conversation's state, over HTTP."""

NORTH = {"hotel": {"area": "north"}}


def test_a_search_gives_rows_their_number_and_counts(town):
    asked = {"table": "hotel", "constraints": NORTH["hotel"], "order": "-price", "limit": 1, "counts": ["stars"]}
    found = town.call("POST", "/search", asked).body
    assert (found["matches"], found["counts"]) == (4, {"stars": [[4, 3], [3, 1]]})
    assert [row["name"] for row in found["rows"]] == ["Beacon Heights"]
    refusal = town.call("POST", "/search", {})
    assert (refusal.status, "Give `table`" in refusal.body["detail"]) == (422, True)
    for constraints, remedy in [({"price": {"below": 3}}, '{"lt": 100}'), (["area"], "give a dictionary")]:
        refusal = town.call("POST", "/search", {"table": "hotel", "constraints": constraints})
        assert (refusal.status, remedy in refusal.body["detail"]) == (422, True)


def test_a_state_is_set_once_and_kept_as_a_turn(town):
    id_ = town.start_talking()
    first, path = town.say(id_, "the cheapest guesthouse in the north").body, f"/conversations/{id_}/state"
    asked, key = {"state": NORTH, "order": first["order"]}, {"Idempotency-Key": "k"}
    turn = town.call("PUT", path, asked, headers=key).body
    assert (turn["number"], turn["state"], turn["order"], turn["matches"]) == (2, NORTH, first["order"], 4)
    assert town.call("PUT", path, asked, headers=key).body == turn
    assert town.call("PUT", path, {"state": {}}, headers=key).status == 409
    assert town.call("PUT", path, {"state": {"hotel": {"colour": "red"}}}).status == 422
    assert town.call("PUT", "/conversations/0/state", asked).status == 404
    assert town.call("GET", f"/conversations/{id_}").body["turns"] == [first, turn]
    assert town.say(id_, "with parking").body["state"] == {"hotel": {"area": "north", "parking": True}}


def test_a_visitor_has_the_columns_and_the_rate_of_chat(start, write_inns, tmp_path):
    listed = "".join(f"[tables.inn.columns.{name}]\n" for name in ("id", "name", "area"))
    with start(tmp_path, write_inns(tmp_path, more=listed), "--anonymous", "--rate", 4) as server:
        rows = server.call("POST", "/search", {}).body["rows"]
        assert rows[0].keys() == {"id", "name", "area"}
        assert server.call("POST", "/search", {"constraints": {"stars": 3}}).status == 422
        path = f"/conversations/{server.start_talking()}/state"
        assert server.call("PUT", path, {"state": {"inn": {"area": "south"}}}).body["insight"] is None
        assert server.call("POST", "/search", {}).status == 429
