"""Each page is one HTML text that holds its styles and scripts, and so loads nothing else."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

import msgspec
from jinja2 import Environment

from ensemblist.report.overview import describe
from ensemblist.version import Version

_STYLES = ["theme", "page", "controls", "tables", "views", "narrow"]
# Each script comes after those that it imports.
_VIEWS = ["dom", "format", "charts", "summary", "leaderboard", "quality", "inside", "views"]
_LIVE_VIEWS = ["api", "form", "answers", "upload", "traffic", "drift", "history"]
_IMPORT = re.compile(r"^import [^;]*;\n", re.MULTILINE)


@cache
def dashboard_page(needs_key: bool) -> str:
    """A shell without data, which asks the service for the rest."""
    scripts = [*_VIEWS, *_LIVE_VIEWS, "dashboard"]
    return _page("Ensemblist", scripts, {"needs_key": needs_key}, connects_to="'self'")


def report_page(version: Version) -> str:
    importance = {name: model.explainer.importance for name, model in version.models.items()}
    data = {"overview": describe(version), "importance": importance}
    title = f"{version.predictor}, version {version.number} · Ensemblist"
    return _page(title, [*_VIEWS, "report"], data, connects_to="'none'")


def _page(title: str, scripts: list[str], data: object, connects_to: str) -> str:
    style = "".join(_read(f"styles/{name}.css") for name in _STYLES)
    library = f"/*\n{_read('vendor/chart.LICENSE.md')}*/\n{_read('vendor/chart.umd.min.js')}"
    # Joined into one module, the scripts already see each other.
    script = _IMPORT.sub("", "\n".join(_read(f"scripts/{name}.js") for name in scripts))
    policy = (
        f"default-src 'none'; script-src {_digest(library)} {_digest(script)}; "
        f"style-src {_digest(style)}; connect-src {connects_to}; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
    template = Environment(autoescape=True).from_string(_read("page.html"))
    # Through JSON once, which turns a figure that is not finite into null.
    plain = msgspec.json.decode(msgspec.json.encode(data))
    return template.render(
        title=title, policy=policy, style=style, library=library, script=script, data=plain
    )


def _read(path: str) -> str:
    return files(__package__).joinpath(path).read_text("utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
