import subprocess
import sys
from contextlib import ExitStack

from numpy.testing import assert_array_equal

from tests.versions import make_rows, make_version

# Each writer waits for its input to close, so that they all start together.
WRITER = """
import sys
from ensemblist.registry.store import Registry
from tests.versions import make_version

store, version = Registry(sys.argv[1]), make_version(seed=int(sys.argv[2]))
print("ready", flush=True)
sys.stdin.read()
for _ in range(4):
    print(store.publish("churn", version, promote=True).number)
"""


def test_processes_that_publish_and_promote_at_once_all_come_out_whole(store, pytestconfig):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": pytestconfig.rootpath}
    commands = [[sys.executable, "-c", WRITER, store.path, str(seed)] for seed in range(3)]
    with ExitStack() as stack:
        writers = [stack.enter_context(subprocess.Popen(it, **options)) for it in commands]
        assert [writer.stdout.readline().strip() for writer in writers] == [b"ready"] * 3
        for writer in writers:
            writer.stdin.close()
        numbers = [list(map(int, writer.stdout)) for writer in writers]

    assert [writer.returncode for writer in writers] == [0] * 3
    state, rows = store.live("churn"), make_rows()
    assert sorted(it.version for it in (state, *state.previous)) == [1, *range(4, 16)]
    for seed, published in enumerate(numbers):
        expected = make_version(seed=seed).model().predict_proba(rows)
        for number in published:
            answers = store.load_verified("churn", number).model().predict_proba(rows)
            assert_array_equal(answers, expected)
