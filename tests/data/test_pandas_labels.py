import io
import warnings

import pytest

from cuelearn import C45Classifier, CuelearnWarning, DataError, Dataset, TreeClassifier, crosstab

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")

pytestmark = pytest.mark.filterwarnings("error::cuelearn.CuelearnWarning")

FRAME = pd.DataFrame([[1, 9, "a"], [9, 1, "b"]] * 4)
LABELS = FRAME[2].tolist()


def test_a_column_is_named_by_its_integer_label():
    assert Dataset.from_table(FRAME, target=2, ignore=0).feature_names == ("x1",)
    years = FRAME.set_axis([2020, 2021, 2], axis=1)
    data = Dataset.from_table(years, target=2, group=2020, nominal=[2021])
    assert (data.records()[0], data.labels.tolist()) == ({"2021": 9}, LABELS)
    with pytest.raises(DataError, match="no column 0"):
        Dataset.from_table(years, target=0)


@pytest.mark.parametrize("trained", [[0, 1, 2], [1, 0, 2], [2, 1, 0], [1, 2]])
@pytest.mark.parametrize("asked", [[0, 1], [1, 0], [0, 1, 2], [2, 1, 0]])
def test_integer_labels_are_followed(trained, asked):
    tree = C45Classifier().fit(Dataset.from_table(FRAME[trained], target=2))
    assert tree.predict(FRAME[asked]).tolist() == LABELS


def test_other_integer_labels_are_refused():
    tree = C45Classifier().fit(FRAME[[0, 1]].to_numpy(), LABELS)
    with pytest.raises(DataError, match="pass an array"):
        tree.predict(FRAME[[0, 1]].set_axis([1, 2], axis=1))


def test_names_match_in_any_case_unless_that_is_ambiguous():
    tree = C45Classifier().fit({"size": FRAME[0]}, LABELS)
    assert tree.predict({"Size ": FRAME[0]}).tolist() == LABELS
    assert tree.predict({"Size": FRAME[1], "size": FRAME[0]}).tolist() == LABELS
    with pytest.raises(DataError, match="could each be"):
        tree.predict({"Size": FRAME[0], "SIZE": FRAME[1]})


@pytest.mark.parametrize("argument", ["y", "group", "sample_weight"])
def test_an_index_in_another_order_is_refused(argument):
    with pytest.raises(DataError, match=f"'{argument}' and 'X' .* reindex"):
        Dataset.from_table(FRAME, **{argument: FRAME[0].sort_values()})


def test_scoring_refuses_labels_in_another_order():
    X, y = pd.DataFrame({"x": [1, 2, 3, 4]}), pd.Series(list("aabb"))
    with pytest.raises(DataError, match="reindex"):
        C45Classifier().fit(X, y).score(X, y[::-1])


def test_series_in_a_dict_must_agree_too():
    with pytest.raises(DataError, match="reindex"):
        Dataset.from_table({"a": FRAME[0], "b": FRAME[1][::-1]})
    part = FRAME.iloc[[5, 0, 2]]
    assert len(Dataset.from_table(part[[0]].reset_index(drop=True), part[2])) == 3


def test_the_index_that_pyarrow_or_a_file_keeps_is_no_feature():
    frame = pd.DataFrame({"x": [1, 2, 3]}, index=[7, 3, 4])
    for table in (pa.table(frame), pd.read_csv(io.StringIO(frame.to_csv()))):
        assert Dataset.from_table(table).feature_names == ("x",)


def test_hundreds_of_numbers_as_labels_get_a_warning():
    table = {"x": [0] * 600, "y": [*range(200)] * 3}
    with pytest.warns(CuelearnWarning, match="200 different numbers.* no regression"):
        Dataset.from_table(table, target="y")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        Dataset.from_table(table, target="y", nominal="y")
        Dataset.from_table({"x": table["x"]}, [*range(30)] * 20)


def test_rows_without_a_label_can_be_skipped():
    table = {"x": [1, 2, 3], "g": ["p", None, "q"], "y": ["a", None, "b"]}
    with pytest.raises(DataError, match='unlabelled="skip"'):
        Dataset.from_table(table, target="y")
    with pytest.warns(CuelearnWarning, match="Skipped 1 of 3 rows"):
        data = Dataset.from_table(table, target="y", group="g", unlabelled="skip")
    assert (data.records(), data.groups.tolist()) == ([{"x": 1}, {"x": 3}], ["p", "q"])


def test_a_label_too_long_to_print_is_refused():
    with pytest.raises(DataError, match="digits"):
        Dataset.from_table({"x": [1]}, [10**5000])
    with pytest.raises(DataError, match="very long number"):
        Dataset.from_table({"x": [10**5000]}, text="x")


def test_labels_that_are_left_in_the_table_are_no_feature():
    frame = pd.DataFrame({"word": ["so", "now", "so"], "use": ["cue", "plain", "plain"]})
    assert Dataset.from_table(frame, frame["use"]).feature_names == ("word",)
    following = frame["use"].shift(-1, fill_value="cue")
    assert Dataset.from_table(frame, following).feature_names == ("word", "use")


COLUMNS = {
    "bins": pd.cut([1, 3, 7], [0, 2.5, 5, 10]),
    "codes": pd.Categorical([1, 2, 3]),
    "codes and a gap": [1, 2, None],
    "digits": ["1", "2", "3"],
    "decimals": ["0.5", "1.5", "2.50"],
    "accents": ["la\u0300", "de\u0301ja\u0300", "so"],
    "padded words": [" so", "now ", " well"],
    "truth": ["True", "False", "maybe"],
    "dates": pd.to_datetime(["2020-01-31 00:00", "2021-01-31 12:30", "2022-01-31 00:00"]),
    "marks": ["?", ".", "!"],
}


@pytest.mark.parametrize("nominal", [[], ["x"]])
@pytest.mark.parametrize("labels", [[0, 1, 2], [0.0, 1.0, 0.0], [True, False, True]])
@pytest.mark.parametrize("name", COLUMNS)
def test_a_frame_and_the_file_that_it_wrote_score_alike(read, name, labels, nominal):
    frame = pd.concat([pd.DataFrame({"x": COLUMNS[name], "y": labels})] * 9, ignore_index=True)
    content = frame.to_csv(index=False)
    sources = read(content, nominal=nominal), Dataset.from_table(frame, target="y", nominal=nominal)
    for data in sources:
        tree = TreeClassifier().fit(data)
        assert tree.score(data) > 0.6
        assert {tree.score(other) for other in sources} == {tree.score(frame[["x"]], frame["y"])}
        assert tree.score(read(content, schema=tree.model_.schema)) == tree.score(data)


@pytest.mark.parametrize("labels", [[0, 1, 2], [2020, 2021, 2]])
def test_a_dataset_finds_its_columns_by_their_integer_labels(labels):
    data = Dataset.from_table(FRAME.set_axis(labels, axis=1), target=2)
    assert data.select([labels[1]]).feature_names == data.feature_names[1:]
    assert data.grouped_by(labels[0]).groups.tolist() == FRAME[0].tolist()
    for table in (data, FRAME.set_axis(labels, axis=1)):
        assert "chi-squared = 8.00" in str(crosstab(table, labels[0], labels[1]))
