"""`ensemblist` with no telemetry and no drift, which exists only to measure what they cost."""

from ensemblist.cli.root import main
from ensemblist_service.service import Service
from ensemblist_service.telemetry.recorder import Telemetry

_running = Service.running


def _running_unobserved(service: Service):
    service.observers.clear()
    return _running(service)


if __name__ == "__main__":
    Telemetry.count_request = Telemetry.count_answer = lambda *_: None
    Service.running = _running_unobserved
    main()
