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
    most_numbers: int | None = None
    """Of more numeric columns than this, keep those that a quick booster finds most useful."""
    most_rows: int | None = None
    """Learn from a sample of this size."""

    def described(self) -> dict[str, Any]:
        """The settings, with the features and the scale where those are not the plain ones."""
        shown = {"derived": self.derived, "n_bins": self.n_bins, "log_target": self.log_target}
        return self.settings | {key: value for key, value in shown.items() if value}
