import pytest
from msgspec.structs import replace

from ensemblist.registry.compatibility import Terms, breaking_changes
from ensemblist.schema.columns import Schema
from ensemblist.schema.limits import Limit
from tests.versions import COLUMNS, TARGETS

AGE, _, CITY, _ = COLUMNS
TARGET = TARGETS["binary"]
OLD = Schema(columns=[AGE, CITY], target=TARGET)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"columns": COLUMNS}, "'income' is newly required"),
        ({"columns": [replace(AGE, type="category")]}, "from number to category"),
        ({"columns": [replace(AGE, decimal=",")]}, "written differently"),
        ({"target": TARGETS["regression"]}, "from binary to regression"),
        ({"target": replace(TARGET, classes=[False, True])}, "classes change"),
        ({"target": replace(TARGET, positive_idx=0)}, "positive class becomes 0"),
    ],
)
def test_what_breaks_callers_is_named(changes, said):
    assert said in breaking_changes(Terms(OLD, []), Terms(replace(OLD, **changes), []))


@pytest.mark.parametrize("columns", [[CITY, AGE], [AGE], [AGE, replace(CITY, levels=["Rome"])]])
def test_order_fewer_columns_and_other_levels_break_nobody(columns):
    assert breaking_changes(Terms(OLD, []), Terms(replace(OLD, columns=columns), [])) == ""


def test_a_category_that_becomes_text_breaks_nobody():
    grown = replace(OLD, columns=[AGE, replace(CITY, type="text")])
    assert breaking_changes(Terms(OLD, []), Terms(grown, [])) == ""


@pytest.mark.parametrize(
    "limit",
    [
        Limit(column="age", refuses_missing=True),
        Limit(column="age", lowest=0),
        Limit(column="city", only=[0, 1]),
    ],
)
def test_a_new_limit_breaks_callers_and_lifting_it_does_not(limit):
    free, limited = Terms(OLD, []), Terms(OLD, [limit])
    assert repr(limit.column) in breaking_changes(free, limited)
    assert breaking_changes(limited, free) == breaking_changes(limited, limited) == ""


def test_a_limit_on_categories_is_compared_by_their_names():
    reordered = replace(OLD, columns=[replace(CITY, levels=CITY.levels[::-1])])
    old = Terms(OLD, [Limit(column="city", only=[0])])
    assert breaking_changes(old, Terms(reordered, [Limit(column="city", only=[2])])) == ""
    assert breaking_changes(old, Terms(reordered, old.limits)) != ""
