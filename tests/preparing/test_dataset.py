import numpy as np
import polars as pl
import pytest

from ensemblist.errors import InputError
from ensemblist.tables.table import Table
from ensemblist_training.options import ColumnOptions, Goal
from ensemblist_training.preparing.dataset import prepare

N = 1200
ENTITY = np.repeat(np.arange(200), 6)


def noise(seed, size=N):
    return np.random.default_rng(seed).normal(size=size)


def codes(numbers):
    return [f"k{number}" for number in numbers]


def prepared(columns, goal=Goal(), **options):  # noqa: B008
    frame = pl.DataFrame({"a": noise(1), "b": noise(2), **columns}, nan_to_null=True)
    return prepare(Table(frame), ColumnOptions(target="y", **options), goal)


def features(dataset):
    assert dataset.rows.matrix.shape[1] == dataset.schema.width
    return {column.name for column in dataset.schema.columns}


CLASS, VALUE = (noise(3) > 0.5).astype(int), np.exp(noise(3) + 5)
FLIPPED = np.where(np.arange(N) % 300 == 0, 1 - CLASS, CLASS)


@pytest.mark.parametrize(
    ("y", "column"),
    [
        pytest.param(CLASS, CLASS, id="copy"),
        pytest.param(CLASS, np.array(["stayed", "left"])[CLASS], id="relabelled"),
        pytest.param(CLASS, FLIPPED, id="a few slips"),
        pytest.param(CLASS, CLASS + noise(4) / 100, id="jittered"),
        pytest.param(CLASS, np.where(noise(4) > 0.5, np.nan, CLASS), id="with gaps"),
        pytest.param(CLASS, np.where(CLASS, noise(4), np.nan), id="filled for one class"),
        pytest.param(codes(np.arange(N) % 30), np.arange(N) % 30 * 7, id="many classes"),
        pytest.param(np.arange(N) % 9 / 2, codes(np.arange(N) % 9 * 4 % 9), id="marks as words"),
        pytest.param(VALUE, VALUE * -100, id="other units"),
        pytest.param(VALUE, np.log(VALUE), id="logarithm"),
        pytest.param(VALUE, VALUE.round(), id="rounded"),
        pytest.param(noise(3), noise(3) + noise(4) / 200, id="jittered value"),
        pytest.param(VALUE, np.where(noise(4) > 0.5, np.nan, np.log(VALUE)), id="value with gaps"),
    ],
)
def test_a_restated_target_is_left_out_and_named_unless_kept(y, column):
    dataset = prepared({"y": y, "twin": column})
    assert features(dataset) == {"a", "b"}
    assert [it.name for it in dataset.summaries if it.used] == ["a", "b"]
    assert any("'twin'" in note and "--use" in note for note in dataset.notes)
    assert "twin" in features(prepared({"y": y, "twin": column}, use=["twin"]))


AGE = np.random.default_rng(5).integers(20, 60, N)
GIANT = np.where(np.arange(N) % 400 == 0, 1e6, 0)
LEVEL = np.random.default_rng(6).integers(300, size=N)


@pytest.mark.parametrize(
    ("y", "column"),
    [
        pytest.param(CLASS, noise(3), id="separates the classes"),
        pytest.param(CLASS, np.where(noise(4) > 1.7, 1 - CLASS, CLASS), id="right 95% of the time"),
        pytest.param(noise(3), noise(3) + noise(4) / 30, id="correlates at 0.999"),
        pytest.param(GIANT + noise(3), GIANT + noise(3) + noise(4), id="shares a few huge rows"),
        pytest.param(AGE > 40, AGE, id="a whole number that decides"),
        pytest.param(VALUE, VALUE > 200, id="a flag"),
        pytest.param(CLASS, codes(LEVEL), id="many levels, no effect"),
        pytest.param(noise(7)[LEVEL] + noise(4) / 5, codes(LEVEL), id="many levels, strong effect"),
        pytest.param(noise(7)[LEVEL] > noise(4) / 2, LEVEL, id="many numbered levels"),
    ],
)
@pytest.mark.parametrize("name", ["store", "store_id"])
def test_an_honest_feature_stays(y, column, name):
    if name == "store_id" and column is AGE:
        name = "age"
    dataset = prepared({"y": y, name: column})
    assert features(dataset) == {"a", "b", name}
    assert dataset.rows.groups is None


WALK = 1000 + (noise(3) + 1).cumsum()
TOTAL = np.exp(noise(3)).cumsum()
TEN_WALKS = (noise(3).reshape(-1, 10).cumsum(axis=0) + 1000 * np.arange(10)).ravel()
DAYS = np.datetime64("2020-01-01") + np.arange(N)


def earlier(values, stride=1):
    return np.concatenate([np.full(stride, np.nan), values[:-stride]])


@pytest.mark.parametrize(
    ("y", "column"),
    [
        pytest.param(WALK, earlier(WALK), id="last reading"),
        pytest.param(WALK, earlier(WALK) + noise(4) / 4, id="opening price"),
        pytest.param(WALK[::-1], earlier(WALK)[::-1], id="newest first"),
        pytest.param(TOTAL, earlier(TOTAL), id="last total"),
        pytest.param(TEN_WALKS, earlier(TEN_WALKS, 10), id="series that take turns"),
        pytest.param(TOTAL, DAYS, id="the date"),
    ],
)
def test_what_a_series_knew_beforehand_stays_and_its_copies_go(y, column):
    copies = {"net": y / 1.2, "log": np.log(y + 100), "round": y.round(), "near": y + noise(5) / 5}
    assert features(prepared({"y": y, "before": column, **copies})) == {"a", "b", "before"}


def test_shuffled_rows_are_a_series_by_their_times():
    order = np.random.default_rng(0).permutation(N)
    columns = {"y": WALK[order], "before": earlier(WALK)[order], "day": DAYS[order]}
    assert "before" in features(prepared(columns, time="day"))


@pytest.mark.parametrize(
    ("columns", "options", "advice"),
    [
        ({"y": codes(np.where(np.arange(N) < 2, 2, CLASS))}, {}, "these classes: 'k2' (2)."),
        ({"day": DAYS}, {}, "pass --time 'day'"),
        ({"day": DAYS, "shop": ENTITY}, {"time": "day", "group": "shop"}, "without --group"),
    ],
)
def test_what_could_mislead_gets_advice(columns, options, advice):
    (note,) = prepared({"y": codes(CLASS), **columns}, **options).notes
    assert advice in note
    assert prepared({"y": codes(CLASS), "day": DAYS}, time="day").notes == []


@pytest.mark.parametrize("steps", [np.ones(N, int), AGE, -AGE], ids=["by one", "with gaps", "down"])
def test_a_running_id_in_rows_sorted_by_label_is_left_out_and_named(steps):
    dataset = prepared({"y": np.sort(CLASS), "record": steps.cumsum()})
    assert features(dataset) == {"a", "b"}
    assert any("'record'" in note and "--use" in note for note in dataset.notes)


ALIKE = {"a": noise(1)[ENTITY] + noise(8) / 5, "b": noise(2)[ENTITY] + noise(9) / 5}
SHUFFLED = np.random.default_rng(0).permutation(200)[ENTITY]


@pytest.mark.parametrize(
    ("name", "column", "rest"),
    [
        pytest.param("patient_id", ENTITY, {"y": CLASS}, id="by name"),
        pytest.param("who", codes(ENTITY), {"y": CLASS[ENTITY]}, id="by a fixed target"),
        pytest.param("who", SHUFFLED, {"y": CLASS[ENTITY], **ALIKE}, id="numbered"),
        pytest.param("subject", ENTITY, {"y": ENTITY > 99}, id="numbered by class"),
        pytest.param(
            "who", codes(ENTITY), {"y": noise(3)[ENTITY] + noise(4) / 4, **ALIKE}, id="alike"
        ),
    ],
)
def test_an_entity_becomes_the_group_unless_kept(name, column, rest):
    dataset = prepared({name: column, **rest})
    assert features(dataset) == {"a", "b"}
    assert (dataset.rows.groups[::6] == dataset.rows.groups.reshape(200, 6).T).all()
    assert len(set(dataset.rows.groups)) == 200
    assert any(repr(name) in note and "--use" in note for note in dataset.notes)
    kept = prepared({name: column, **rest}, use=[name])
    assert name in features(kept) and kept.rows.groups is None


def test_a_repeated_text_becomes_the_group_and_stays_a_feature():
    words = np.random.default_rng(0).choice(codes(range(40)), (200, 7))
    reviews = [" ".join([*words[idx], ["dull", "great"][CLASS[idx]]]) for idx in ENTITY]
    dataset = prepared({"review": reviews, "y": CLASS[ENTITY]})
    assert features(dataset) == {"a", "b", "review"}
    assert len(set(dataset.rows.groups)) == 200


def test_duplicates_share_a_group_and_make_no_column_look_like_an_entity():
    copied = {"a": noise(1), "b": noise(2), "income": (noise(4) * 1e5).round(), "y": CLASS}
    copied = {name: values[ENTITY] for name, values in copied.items()}
    dataset = prepared(copied)
    assert features(dataset) == {"a", "b", "income"}
    assert dataset.rows.groups.tolist() == (ENTITY * 6).tolist()
    assert any("(1,000)" in note and "--split-duplicates" in note for note in dataset.notes)
    assert prepared(copied, split_duplicates=True).rows.groups is None


def test_rows_that_are_equal_by_chance_are_not_grouped():
    few_values = {"a": AGE % 4, "b": LEVEL % 5, "y": (AGE + LEVEL) % 4 > 1}
    assert prepared(few_values).rows.groups is None
    one_common_row = {name: np.where(CLASS, noise(ord(name)), 0) for name in "ab"}
    assert prepared({**one_common_row, "y": noise(4) > 1}).rows.groups is None


def test_copies_join_the_groups_that_they_span():
    copied = {"a": noise(1), "b": noise(2)}
    copied["a"][6], copied["b"][6] = copied["a"][0], copied["b"][0]
    groups = prepared({**copied, "g": ENTITY, "y": CLASS}, group="g").rows.groups
    assert len(set(groups[:12])) == 1 and len(set(groups)) == 199


def test_roles_are_read_and_rows_that_cannot_count_are_dropped_and_counted():
    y, weights = np.where(np.arange(N) < 7, np.nan, VALUE), np.where(np.arange(N) == 9, 0, AGE)
    dataset = prepared(
        {"y": y, "w": weights, "g": LEVEL, "t": noise(5)}, weight="w", group="g", time="t"
    )
    assert features(dataset) == {"a", "b", "t"}
    assert dataset.rows.table_idx[:3].tolist() == [7, 8, 10]
    assert dataset.rows.times.tolist() == noise(5)[dataset.rows.table_idx].tolist()
    assert dataset.rows.weights / AGE[dataset.rows.table_idx] == pytest.approx(
        1 / AGE.mean(), rel=0.01
    )
    assert "Dropped 7 row(s) whose target is empty." in dataset.notes


def test_a_metric_implies_its_task():
    assert prepared({"y": AGE % 3}, Goal(metric="mae")).schema.target.task == "regression"
    assert prepared({"y": AGE}, Goal(metric="accuracy")).schema.target.task == "multiclass"
    assert prepared({"y": CLASS}, Goal(metric="f1")).schema.target.task == "binary"


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"y": np.where(np.arange(N) < 5, VALUE, np.nan)}, {}, "too few rows: 5"),
        ({"y": np.arange(N) == 0}, {}, "too few rows of each class"),
        ({"y": CLASS, "w": AGE - 21}, {"weight": "w"}, "needs a weight of 0 or more.*'-1'"),
        ({"y": CLASS, "t": np.where(CLASS, AGE, np.nan)}, {"time": "t"}, "'t' is empty"),
        ({"y": CLASS, "g": AGE % 2}, {"group": "g"}, "'g' has 2 different"),
        ({"y": CLASS}, {"group": "y"}, "is the target"),
        ({"y": CLASS}, {"weight": "aa"}, "no column 'aa'"),
        ({"y": AGE - 20}, {"goal": Goal(metric="mape")}, "is 0 in row"),
    ],
)
def test_what_cannot_be_trained_on_is_refused(columns, options, message):
    with pytest.raises(InputError, match=message):
        prepared(columns, **options)


def test_a_file_set_aside_is_encoded_alike_and_its_overlap_is_noted():
    dataset = prepared({"y": CLASS})
    frame = pl.DataFrame({"y": CLASS, "b": noise(2), "a": noise(1)})
    assert dataset.rows_of(Table(frame[:50])).matrix.tolist() == dataset.rows.matrix[:50].tolist()
    assert "100% of its rows are training rows" in dataset.notes[-1]
    with pytest.raises(InputError, match="needs values in the target column"):
        dataset.rows_of(Table(frame.drop("y")))


@pytest.mark.parametrize(
    "stamp", [DAYS, np.random.default_rng(8).permutation(10**6)[:N]], ids=["date", "reference"]
)
def test_rows_saved_again_with_a_new_stamp_are_duplicates(stamp):
    columns = {"a": noise(1)[ENTITY], "b": noise(2)[ENTITY], "saved": stamp}
    dataset = prepared({"y": CLASS[ENTITY], **columns})
    assert np.array_equal(np.unique(dataset.rows.groups, return_inverse=True)[1], ENTITY)
    assert prepared({"y": CLASS, **columns}).rows.groups is None
