"""A method with everything chosen but the rows."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Learner:
    method: str
    settings: dict[str, Any] = field(default_factory=dict)
    derived: bool = False
    """Add arithmetic on the strongest numbers, and pairs of the strongest categories."""
    n_bins: int | None = None
    """For scaled features: hold outliers in, and add ramps across this many quantiles."""
    log_target: bool = False
    """Fit a positive, skewed target on the log scale."""
    most_rows: int | None = None
    """Learn from a sample of this size."""

    def described(self) -> dict[str, Any]:
        """The settings, with whatever else differs from the plain method."""
        extras = {key: value for key, value in vars(self).items() if value}
        return self.settings | {k: v for k, v in extras.items() if k not in ("method", "settings")}
