import pytest

from ensemblist.report.figures import significant


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.77, "0.7700"), (999.96, "1,000"), (-38685.2, "-38,685"), (2e15, "2.000e+15")],
)
def test_a_figure_has_an_exponent_only_when_it_is_huge(value, text):
    assert significant(value) == text
