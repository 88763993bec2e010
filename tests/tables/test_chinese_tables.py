"""Tables in Chinese, as they are published. The cells are model-written."""

import pytest
from typer.testing import CliRunner

from slotwise.cli.main import app
from slotwise.domains import load_domain
from slotwise.tables import Table, TableSettings, read_table


def table_of(columns, settings=None, name="数据"):
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return Table.from_rows(name, rows, settings)


@pytest.mark.parametrize(
    ("columns", "language"),
    [
        ({"名称": ["A1", "B2"], "价格": [1, 2]}, "zh"),
        ({"name": ["青石小院", "俄式木屋"], "url": ["https://example.org/a", "https://example.org/b"]}, "zh"),
        ({"名稱": ["貓空纜車", "淡水老街"]}, "zh"),
        ({"dish": ["Mapo tofu", "Fried rice"], "in Chinese": ["麻婆豆腐", "炒饭"]}, "en"),
        ({"名前": ["さくら旅館", "山の宿"], "料金": [1, 2]}, "en"),
        ({"name": ["Alder House", "Birch Lodge"]}, "en"),
    ],
)
def test_the_language_is_seen(columns, language):
    assert table_of(columns).language == language


def test_a_file_is_read_in_its_language_unless_one_is_given(tmp_path):
    (path := tmp_path / "菜单.csv").write_text("菜名,价格\n炒饭,12\n拌面,14\n合计,26\n", encoding="gb18030")
    assert (len(read_table(path)), len(read_table(path, language="en"))) == (2, 3)


@pytest.mark.parametrize(
    ("header", "cells", "numbers", "unit", "label"),
    [
        ("总价/万", ["120", "85.5"], [120, 85.5], "万", "总价"),
        ("价格（万元）", ["120", "85万元"], [120, 85], "万元", "价格"),
        ("售价", ["12.8万", "9万"], [12.8, 9], "万", "售价"),
        ("里程", ["3.2万公里", "0.5万公里"], [3.2, 0.5], "万公里", "里程"),
        ("销量", ["1.2万+人付款", "300+人付款"], [12000, 300], "人", "销量"),
        ("单价", ["单价38887元/平米", "单价9000元/平米"], [38887, 9000], "元/平米", "单价"),
        ("评价人数", ["(1200人评价)", "(86人评价)"], [1200, 86], "人", "评价人数"),
        ("人均", ["￥120", "￥35.50"], [120, 35.5], "¥", "人均"),
        ("评论数", ["2万+", "500+"], [20000, 500], "", "评论数"),
        ("排名", ["1", "2"], [1, 2], "", "排名"),
        ("电梯", ["有电梯", "无电梯"], [True, False], "", "电梯"),
        ("门票", ["45元起", "免费"], [45, 0], "元", "门票"),
        ("maxPrice", ["5", "7"], [5, 7], "", "最高价格"),
    ],
)
def test_amounts(header, cells, numbers, unit, label):
    table = table_of({"名称": ["青石", "木屋"], header: cells})
    slot = table.domain.slots[1]
    assert (list(table.columns[1].cells), "".join(slot.unit), slot.label) == (numbers, unit, label)


HOUSES = {
    "标题": ["南向三房", "近地铁", "带花园"],
    "概况": ["3室2厅 | 89.5平米", "1室0厅 | 30平米", "2室1厅 | 64平米"],
    "租金": ["8千-1万/月", "1-1.5万/月", "2-3万/月"],
}


def test_amounts_within_cells_are_columns_too():
    cells = {column.header: list(column.cells) for column in table_of(HOUSES).columns}
    assert (cells["面积"], cells["卧室数"]) == ([89.5, 30, 64], [3, 1, 2])
    assert (cells["最低租金"], cells["最高租金"]) == ([8000, 10000, 20000], [10000, 15000, 30000])


@pytest.mark.parametrize("declared", [{"use": "hidden"}, {"type": "string"}])
def test_a_hidden_or_declared_column_makes_no_other(declared):
    settings = TableSettings.model_validate({"columns": {"概况": declared}})
    assert "面积" not in [column.header for column in table_of(HOUSES, settings).columns]


def test_init_keeps_the_language_and_the_columns(tmp_path):
    lines = [",".join(row) for row in (HOUSES, *zip(*HOUSES.values(), strict=True))]
    (path := tmp_path / "租房.csv").write_text("\n".join([*lines, ""]), encoding="utf-8")
    CliRunner().invoke(app, ["init", str(path), "--out", str(tmp_path / "domain.toml")])
    bare, declared = (load_domain(it).schema for it in (path, tmp_path / "domain.toml"))
    assert (declared.language, list(declared.slots)) == ("zh", list(bare.slots))
