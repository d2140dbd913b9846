"""Dask reports a lost scheduler as a bare cancellation, and joblib leaves new tasks waiting."""

from contextlib import closing
from threading import Event

import pytest

from ensemblist.cluster import Cluster
from ensemblist.errors import EnsemblistError

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

# The worker is a thread of this process, so it sees these.
STARTED, RELEASED = Event(), Event()


def wait_for_release(*_):
    STARTED.set()
    RELEASED.wait(60)


def test_tasks_fail_with_a_reason_once_the_scheduler_is_lost():
    settings = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        # Closing looks for the scheduler for this long.
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        distributed.LocalCluster(n_workers=1, processes=False, **settings) as local,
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
