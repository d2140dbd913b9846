import re
from pathlib import Path

import pytest

from ensemblist_training.compilers.estimators import supported
from ensemblist_training.importing.transformers import TRANSFORMERS
from ensemblist_training.importing.transformers.scaling import FUNCTIONS
from ensemblist_training.importing.wrappers import WRAPPERS

PAGE = (Path(__file__).parents[2] / "docs" / "importing.md").read_text()


def listed(heading):
    """The names in the second column of a section's table."""
    section = PAGE.partition(f"### {heading}\n")[2].partition("\n#")[0]
    cells = [line.split("|")[2] for line in section.splitlines() if line.startswith("|")]
    return set(re.findall(r"`(\w+)`", " ".join(cells)))


def names(things):
    return {thing.__name__ for thing in things}


def test_the_page_lists_exactly_what_can_be_imported():
    pytest.importorskip("xgboost"), pytest.importorskip("catboost")
    assert listed("Estimators") == names(supported()) - names(WRAPPERS)
    assert listed("Wrappers") == names(WRAPPERS)
    assert listed("Transformers") == names([*TRANSFORMERS, *FUNCTIONS])
