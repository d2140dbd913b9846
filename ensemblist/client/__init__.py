"""The HTTP client. It needs httpx and msgspec, and none of the numeric libraries."""

from ensemblist.client.clients import AsyncClient, Client
from ensemblist.client.failures import AccessError, BusyError, ServiceError

__all__ = ["AccessError", "AsyncClient", "BusyError", "Client", "ServiceError"]
