"""Why a fit failed, in words."""

import re
import textwrap

_LONGEST_REASON = 300
_NO_OPENMP = "LightGBM needs OpenMP. Install the package libgomp1, or libomp on macOS"


def describe_failure(error: BaseException) -> str:
    """One line for the manifest, which is shared, and so must not show this machine's folders."""
    if isinstance(error, OSError) and re.search(r"libg?omp", str(error)):
        return _NO_OPENMP
    text = re.sub(r"(?<![\w/])(?:[A-Z]:)?(?:[/\\][\w.-]+)+[/\\]", "", " ".join(str(error).split()))
    return textwrap.shorten(text, _LONGEST_REASON).rstrip(".") or type(error).__name__
