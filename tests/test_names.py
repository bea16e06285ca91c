"""Columns that are labelled by numbers answer just as those that are labelled by words."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from samples import correlated

from copulavb import CopulaVB, diagnostics, load, plots, risk
from copulavb.report import write_report

WORDS = pd.DataFrame(correlated(150, 3) * [1, 5, 25] + [0, 50, -500], columns=["a", "b", "c"])
NUMBERS = WORDS.set_axis([1, 2, 0], axis=1)  # each name is another column's position


@pytest.fixture(scope="module")
def worded():
    return CopulaVB(1).fit(WORDS)


@pytest.fixture(scope="module")
def numbered():
    return CopulaVB(1).fit(NUMBERS)


@pytest.mark.parametrize("labels", [[0, 1, 2], [1, 2, 0], [4011, 4025, 3990]])
def test_reordered_columns_are_matched_by_name(worded, labels, tmp_path):
    table = WORDS.set_axis(labels, axis=1)
    CopulaVB(1).fit(table).save(tmp_path / "model.json")
    model, turned = load(tmp_path / "model.json"), table[labels[::-1]]
    np.testing.assert_array_equal(model.score_samples(turned), worded.score_samples(WORDS))
    gap = np.eye(*table.shape, dtype=bool)
    np.testing.assert_array_equal(
        model.impute(table.mask(gap)[labels[::-1]])[labels], worded.impute(WORDS.mask(gap))
    )
    with pytest.raises(ValueError, match=f"no column '{labels[0]}'"):
        model.predict(table.rename(columns={labels[0]: 99}))


def test_the_labels_of_a_table_or_a_series_are_names(worded, numbered):
    for words, numbers in (
        (WORDS[["c", "b"]][:5], NUMBERS[[0, 2]][:5]),
        (WORDS["b"][:5], NUMBERS[2][:5]),
        (WORDS[["c", "b"]].iloc[2], NUMBERS[[0, 2]].iloc[2]),
    ):
        np.testing.assert_array_equal(
            numbered.conditional_cdf(0, numbers, column="1"),
            worded.conditional_cdf(0, words, column="a"),
        )
    assert risk.value_at_risk(numbered, pd.Series({1: 1.0})) == risk.value_at_risk(worded, {"a": 1})


def test_a_number_that_could_mean_two_columns_is_refused(numbered):
    for ask in (
        lambda: numbered.probability({1: (0, None)}),
        lambda: diagnostics.label_rows(numbered, NUMBERS, target=1),
        lambda: CopulaVB(bounds={1: (None, None)}).fit(NUMBERS),
    ):
        with pytest.raises(ValueError, match="'1' for the one, or '2' for the other"):
            ask()


def test_a_number_that_is_no_position_is_a_name(worded):
    model = CopulaVB(1).fit(WORDS.set_axis([4011, 4025, 3990], axis=1))
    assert model.probability({4025: (55, None)}) == worded.probability({"b": (55, None)})


def test_default_columns_are_positions_whatever_the_names(worded, numbered, tmp_path):
    assert numbered.tail_probability((0, 50)) == worded.tail_probability((0, 50))
    for check in (diagnostics.joint_extremes, diagnostics.copula_sample):
        pd.testing.assert_frame_equal(check(numbered, NUMBERS), check(worded, WORDS))
    assert diagnostics.drift(numbered, NUMBERS + 30).shifts["column"].isin(["1", "2", "0"]).any()
    for plot in (plots.plot_copula, plots.plot_conditional):
        ax = plot(numbered, NUMBERS, ax=Figure().subplots())
        assert "1" in ax.get_xlabel()
        assert "2" in ax.get_ylabel()
    for new_rows in (False, True):
        write_report(numbered, NUMBERS, tmp_path / "report.html", target="2", new_rows=new_rows)
    assert "the position of another" not in (tmp_path / "report.html").read_text()
