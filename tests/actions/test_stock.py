"""Orders against a stock, and what a booking costs."""

import pytest

from slotwise import backup
from slotwise.actions.ledger import spreadsheet_of

GOODS = """id,name,category,price,stock
M1,Harbour Mug,mug,£12.50,3
M2,Tall Mug,mug,£9.99,0
C1,Pine Candle,candle,£7.10,50
C2,Beeswax Candle,candle,on request,5
"""
SHOP = """
    verbs = ["order", "buy"]
    label = "order"
    slots.quantity = { type = "number" }
    slots.name = { type = "name" }
    capacity = { stock = "stock", takes = "quantity" }
    price = { column = "price", per = "quantity" }
"""


@pytest.fixture
def shop(business):
    return business(GOODS, SHOP)


@pytest.mark.parametrize(
    "lines",
    [
        ["order 3 Pine Candles"],
        ["I'd like three Pine Candles"],
        ["can I buy 3 x Pine Candle"],
        ["Pine Candle", "I'll take 3"],
        ["is the Pine Candle in stock?", "three please"],
        ["do you have 3 Pine Candles?", "yes"],
        ["what candles do you have?", "is the first one available?", "3"],
    ],
)
def test_an_order_takes_its_quantity_and_has_an_exact_total(shop, lines):
    booking = shop.book(*lines)
    assert (booking.row_name, booking.holds, booking.total) == ("Pine Candle", {"stock": 3}, 21.3)


def test_stock_is_taken_given_back_and_added_to(business, location):
    shop = business(GOODS, SHOP, store=location)
    first = shop.book("order 2 Harbour Mugs")
    assert "only 1 left" in shop.talk("order 2 Harbour Mugs").reply
    assert shop.go_on("ok I'll take that one", "Bo Chen", "yes").booking.holds == {"stock": 1}
    assert "sold out" in shop.talk("buy the Harbour Mug").reply
    assert shop.talk(f"make {first.reference} one fewer", "yes").booking.holds == {"stock": 1}
    assert "I have 1" in shop.talk("how many Harbour Mugs are left?").reply
    shop.bot.ledger.cancel(first.reference)
    shop.save(GOODS.replace("£12.50,3", "£12.50,10"))
    assert shop.talk("Harbour Mug").rows[0]["stock"] == 9


def test_a_yes_to_cancelling_is_not_a_yes_to_an_earlier_offer(shop):
    shop.book("order 2 Harbour Mugs")
    assert "Would you like that?" in shop.go_on("make it 5").reply
    assert shop.go_on("cancel the order", "yes").booking.status == "cancelled"


def test_what_is_sold_outlasts_its_buyers_erasure_and_is_in_a_backup(business, shop, tmp_path):
    shop.bot.erase(shop.book("order 3 Harbour Mugs").reference)
    backup(shop.folder, tmp_path / "copy.sqlite", store=tmp_path / "store.sqlite")
    assert "sold out" in business(GOODS, SHOP, store=tmp_path / "copy.sqlite").talk("order the Harbour Mug").reply


def test_what_is_sold_follows_a_row_to_its_new_key(shop):
    shop.book("order 3 Harbour Mugs")
    shop.save(GOODS.replace("M1", "M9"))
    assert "sold out" in shop.talk("order the Harbour Mug").reply


def test_a_second_product_is_not_dropped_in_silence_and_none_is_offered_that_is_gone(shop):
    assert "one at a time" in shop.talk("I need two Pine Candles and a Harbour Mug").reply
    assert "sold out" in shop.talk("do you still have the Tall Mug?").reply


def test_a_hidden_stock_is_never_told(business):
    shop = business(GOODS, SHOP, table='columns.stock.use = "hidden"')
    for line in ("order 60 Pine Candles", "how many Pine Candles are left?", "do you have 70 Pine Candles in stock?"):
        answer = shop.talk(line)
        assert "available" in answer.reply or "in stock" in answer.reply
        assert "50" not in str(answer)


def test_a_search_for_what_is_in_stock_leaves_out_the_rest(shop):
    assert [it["name"] for it in shop.talk("which mugs are in stock?").rows] == ["Harbour Mug"]
    assert shop.talk("which mugs do you have?").matches == 2


def test_questions_are_about_the_order_and_leave_it_open(shop):
    assert "recorded nothing" in shop.talk("what is my order number?").reply
    assert "£71" in shop.talk("how much for 10 Pine Candles?").reply
    assert "once I have the quantity" in shop.talk("order the Harbour Mug", "how much in total?").reply
    assert "The total is £25" in shop.go_on("2", "Ida Voss").reply
    assert "no reference" in shop.go_on("what's my reference?").reply
    booking = shop.go_on("yes").booking
    assert booking.reference in shop.go_on("what is my reference?").reply
    assert "£25" in shop.go_on("how much did that come to?").reply
    assert "£7.10" in shop.go_on("Pine Candle", "how much is that?").reply
    assert spreadsheet_of([booking]).splitlines()[1].endswith(",25")


def test_a_new_price_is_agreed_to_and_a_recorded_total_stands(shop):
    shop.talk("order 2 Harbour Mugs", "Ida Voss")
    shop.save(GOODS.replace("£12.50", "£15"))
    answer = shop.go_on("yes")
    assert (answer.booking, "The price has changed" in answer.reply, "£30" in answer.reply) == (None, True, True)
    assert shop.go_on("yes").booking.total == 30
    shop.save(GOODS.replace("£12.50", "£20"))
    assert shop.go_on("change the name to Bo Chen", "yes").booking.total == 30
    assert shop.go_on("add one more", "yes").booking.total == 60


def test_a_cell_that_is_no_price_gives_no_total(shop):
    assert shop.book("order 2 Beeswax Candles").total is None
    assert "no total" in shop.go_on("how much in total?").reply


def test_in_chinese(business):
    rows = "id,名称,价格,库存\n1,青瓷杯,30元,3\n2,竹茶盘,88元,0\n"
    action = SHOP.replace('["order", "buy"]', '["买"]').replace('"order"', '"订单"').replace('= "stock"', '= "库存"')
    shop = business(rows, action.replace('= "price"', '= "价格"'), top='language = "zh"')
    assert shop.talk("我要买两个青瓷杯", "张伟", "确认").booking.total == 60
    assert "还剩1" in shop.talk("青瓷杯还有货吗？").reply
    assert "卖完" in shop.talk("竹茶盘有货吗").reply
