import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ensemblist.graph.merge import merge
from ensemblist.graph.node import InvalidStepError, in_order
from ensemblist.graph.plan import evaluate
from ensemblist.graph.stored import restore, store
from tests.versions import make_rows, make_version

VERSION = make_version()
MATRIX = VERSION.encoder.encode(make_rows()).matrix


def count_nodes(outputs):
    return len(in_order(output.scores for output in outputs.values()))


def test_a_restored_graph_answers_alike_and_still_shares_its_members():
    restored = restore(*store(VERSION.outputs), VERSION.manifest.schema.width)
    assert count_nodes(restored) == count_nodes(VERSION.outputs)
    for name, output in VERSION.outputs.items():
        assert_array_equal(evaluate(restored[name].scores, MATRIX), evaluate(output.scores, MATRIX))


def test_a_stored_array_of_another_type_is_refused():
    graph, arrays = store(VERSION.outputs)
    name = next(name for name in arrays if name.endswith(".left"))
    with pytest.raises(InvalidStepError, match="left to be int32"):
        restore(graph, arrays | {name: arrays[name].astype(np.int64)}, MATRIX.shape[1])


def test_models_that_travelled_apart_share_their_members_again_once_merged():
    champion = evaluate(VERSION.outputs["averaging"].scores, MATRIX)
    apart = {name: pickle.loads(pickle.dumps(output)) for name, output in VERSION.outputs.items()}
    merged = merge(apart)
    assert count_nodes(merged) == count_nodes(VERSION.outputs) < count_nodes(apart)
    assert_array_equal(evaluate(merged["averaging"].scores, MATRIX), champion)
