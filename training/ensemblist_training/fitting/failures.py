"""Why a fit failed, in words."""

import re
import textwrap

_LONGEST_REASON = 300


def describe_failure(error: BaseException) -> str:
    """One line for the manifest, which is shared, and so must not show this machine's folders."""
    text = re.sub(r"(?<![\w/])(?:[A-Z]:)?(?:[/\\][\w.-]+)+[/\\]", "", " ".join(str(error).split()))
    return textwrap.shorten(text, _LONGEST_REASON).rstrip(".") or type(error).__name__
