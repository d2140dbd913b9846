import numpy as np
import pytest

import ensemblist


@pytest.fixture
def imported(tmp_path):
    """Imports models, scored on a frame and its target, and gives the published version."""

    def run(models, frame, target, **options):
        data = frame.assign(outcome=np.asarray(target))
        options = {"target": "outcome", "name": "people", "registry": tmp_path / "models"} | options
        return ensemblist.import_models(models, data, **options)

    return run
