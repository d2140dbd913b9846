import os
import subprocess
import sys
from concurrent.futures import BrokenExecutor
from contextlib import closing

import pytest

from ensemblist_training.fitting.memory import usable_bytes
from ensemblist_training.fitting.task import FitTask
from ensemblist_training.fitting.workers import LocalWorkers
from ensemblist_training.methods.learner import Learner
from tests.training.test_scheduler import layout_of


class EndsItsProcess:
    def __reduce__(self):
        return os._exit, (1,)


def test_a_crashed_process_is_replaced():
    def task(**settings):
        return FitTask(name="linear", learner=Learner("linear", settings), fold=0, seconds=600)

    workload = layout_of(100).workload
    with closing(LocalWorkers()) as workers:
        workers.share(workload)
        assert isinstance(workers.submit(task(alpha=EndsItsProcess())).exception(), BrokenExecutor)
        futures = [workers.submit(task()) for _ in range(min(2, workers.n_slots))]
        for future in futures:
            assert len(future.result().validation) == len(workload.folds[0][1])


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_a_process_held_to_one_core_runs_one_thread():
    program = """if True:
        import os
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        from ensemblist_training.fitting.workers import LocalWorkers
        workers = LocalWorkers()
        print(workers.n_slots * workers.n_threads)
        workers.close()
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "1"


def test_a_containers_memory_limit_counts(tmp_path):
    limit = tmp_path / "memory.max"
    limit.write_text("max\n")
    assert usable_bytes(tmp_path) > 100e6
    limit.write_text("100000000\n")
    assert usable_bytes(tmp_path) < 100e6
