"""Running the app under uvicorn, in one process or several."""

import gc
import logging
import os
import signal
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from ensemblist_service.listening import listen, sockets_for
from ensemblist_service.settings import Settings
from ensemblist_service.telemetry.logs import LOG_CONFIG

logger = logging.getLogger(__name__)

# Compiling kernels or loading a large version can keep a worker from answering its supervisor.
_WORKER_PATIENCE_SECONDS = 120


def serve(settings: Settings) -> None:
    """Serve until SIGINT or SIGTERM, then finish the requests in hand."""
    with listen(settings) as listener, TemporaryDirectory(prefix="ensemblist-") as counters:
        config = uvicorn.Config(
            partial(_start_worker, settings, Path(counters)),
            factory=True,
            workers=settings.workers,
            lifespan="on",
            http="ensemblist_service.guards.connections:GuardedProtocol",
            ws="none",
            log_config=LOG_CONFIG,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=settings.keep_alive_seconds,
            timeout_graceful_shutdown=settings.drain_seconds,
            timeout_worker_healthcheck=_WORKER_PATIENCE_SECONDS,
        )
        host, port = listener.getsockname()[:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        logger.info("Serving %s at %s", settings.registry, url, extra={"url": url})
        # uvicorn raises the signal again once it has drained. Being asked to stop is no failure.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: sys.exit(0))
        sockets = sockets_for(settings.workers, listener)
        if settings.workers == 1:
            uvicorn.Server(config).run(sockets)
        else:
            supervisor = Multiprocess(config, sockets)
            supervisor.run()
            # It gives up when a worker cannot start, but returns as if it had been asked to stop.
            if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
                sys.exit(STARTUP_FAILURE)


def _start_worker(settings: Settings, counters: Path) -> ASGIApp:
    # A worker is meant for one core. These libraries would start a thread for each of the host's.
    for variable in ("OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"):
        os.environ.setdefault(variable, "1")
    # Imported here, so that the supervisor of several workers stays small.
    from ensemblist_service.app import create_app

    app = create_app(settings, counters)
    # A batch makes an object or two for each row, and should not set off collections that go
    # through them and all the libraries' objects as well.
    gc.freeze()
    gc.set_threshold(20_000)
    # Beside a busy thread, the event loop waits this long for each turn at the interpreter.
    sys.setswitchinterval(0.0001)
    return app
