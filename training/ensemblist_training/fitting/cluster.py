"""The same fit tasks, on a Dask cluster."""

from concurrent.futures import Future, wait

from ensemblist.cluster import Cluster
from ensemblist_training.fitting.in_worker import load_kernels, run_on_worker
from ensemblist_training.fitting.task import FitRecord, FitTask, Workload


class ClusterWorkers:
    n_threads = 1

    def __init__(self, address: str) -> None:
        self._cluster = Cluster(address)
        self.n_slots = self._cluster.n_slots

    def share(self, workload: Workload) -> None:
        self._cluster.share(workload)
        wait([self._cluster.submit(load_kernels, None) for _ in range(self.n_slots)])

    def submit(self, task: FitTask) -> Future[FitRecord]:
        return self._cluster.submit(run_on_worker, task)

    def abandon(self, future: Future[FitRecord]) -> None:
        """Dask cannot stop a task that has started. Its result is simply not read."""

    def close(self) -> None:
        self._cluster.close()
