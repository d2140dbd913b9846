"""What answers for one predictor at one moment. A request takes it once, so it sees one version."""

from dataclasses import dataclass
from hashlib import blake2b
from random import random
from typing import NamedTuple

from ensemblist.model import Model
from ensemblist.registry.live import LiveState
from ensemblist.version import Version


class Served(NamedTuple):
    version: Version
    model: Model


@dataclass(frozen=True)
class Serving:
    state: LiveState
    """What the registry asks for. `live` differs from it while that version does not load."""
    live: Served
    canary: Served | None = None
    shadow: Served | None = None

    def choose(self, caller_key: bytes | None = None) -> Served:
        """The live model or the canary. A key gets the same side from every worker and replica."""
        if self.canary is None or self.state.canary is None:
            return self.live
        if caller_key is None:
            place = random()
        else:
            # Salted by the version, so that each canary meets other callers, and a caller who has
            # it keeps it as its share grows.
            salt = self.canary.version.number.to_bytes(4)
            place = int.from_bytes(blake2b(salt + caller_key, digest_size=4).digest()) / 2**32
        return self.canary if place < self.state.canary.share else self.live
