from contextlib import closing
from operator import getitem
from threading import Event

import pytest

from ensemblist.cluster import Cluster
from ensemblist.errors import EnsemblistError

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

# The worker is a thread of this process, so it sees these.
STARTED, RELEASED = Event(), Event()
LOOPBACK = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def wait_for_release(*_):
    STARTED.set()
    RELEASED.wait(60)


def test_tasks_fail_with_a_reason_once_the_scheduler_is_lost():
    with (
        # Closing looks for the scheduler for this long.
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        distributed.LocalCluster(n_workers=1, processes=False, **LOOPBACK) as local,
        closing(Cluster(local.scheduler_address)) as cluster,
    ):
        cluster.share([1, 2])
        running = cluster.submit(wait_for_release, None)
        assert STARTED.wait(60)
        local.sync(local.scheduler.close)
        RELEASED.set()
        with pytest.raises(EnsemblistError, match="lost its scheduler"):
            running.result(60)
        with pytest.raises(EnsemblistError, match="lost its scheduler"):
            cluster.submit(wait_for_release, None).result(60)


def test_the_shared_value_reaches_a_later_worker_and_ends_with_the_run():
    with distributed.LocalCluster(n_workers=1, processes=False, **LOOPBACK) as local:
        plugins = set(local.scheduler.worker_plugins)
        with closing(Cluster(local.scheduler_address)) as cluster:
            cluster.share({"key": "value"})
            (first,) = local.workers.values()
            local.scale(2)
            local.wait_for_workers(2, timeout=60)
            local.sync(first.close)
            assert cluster.submit(getitem, "key").result(60) == "value"
        assert set(local.scheduler.worker_plugins) == plugins
