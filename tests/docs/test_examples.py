"""Runs each page's examples in order: the blocks marked `sh`, `console`, `python` or `toml`."""

import json
import re
import shlex
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

import ensemblist
from ensemblist.registry.store import Registry
from ensemblist_training import api
from ensemblist_training.config import run_options
from tests.commands import run_command
from tests.serving import wait_for

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
# An example is only parsed if it needs more than this test has, or is a part of our own source.
# The test's own server stands in for `ensemblist serve`.
ONLY_PARSED = re.compile(
    r"^(dask|docker|kubectl|make|pip|ensemblist serve)\b"
    r"|-m benchmarks|--cluster|tritonclient|-> (Fitted|Compiled):"
)


@pytest.fixture(autouse=True)
def short_budgets(monkeypatch):
    def hurried(keywords, config):
        return run_options(keywords | {"budget": 1.5}, config)

    monkeypatch.setattr(api, "run_options", hurried)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, folder, server, variables, monkeypatch):
    monkeypatch.chdir(folder)
    text = re.sub(r"(http://)?(localhost|127\.0\.0\.1):8000", server.url, page.read_text("utf-8"))
    for language, indented in BLOCK.findall(text):
        code = textwrap.dedent(indented)
        if language in ("sh", "console"):
            for command, shown in commands_of(code, "$ " if language == "console" else ""):
                if not ONLY_PARSED.search(command):
                    run_in_shell(command, shown, server)
        elif language == "python":
            program = compile(code, page.name, "exec")
            if not ONLY_PARSED.search(code):
                exec(program, variables)
        elif language == "toml":
            Path("config.toml").write_text(code)
            assert ensemblist.train("passengers.csv", config="config.toml").models
        elif language == "json":
            json.loads(code)


def commands_of(code, prompt):
    """Each command, with the output that the page shows for it."""
    lines = code.replace("\\\n", "").splitlines(keepends=True)
    while lines:
        command, shown = lines.pop(0).removeprefix(prompt), ""
        while has_open_quote(command):
            command += lines.pop(0)
        while lines and not lines[0].startswith(prompt):
            shown += lines.pop(0)
        if shlex.split(command, comments=True):
            yield command, shown


def has_open_quote(command):
    try:
        shlex.split(command, comments=True)
    except ValueError:
        return True
    return False


def run_in_shell(command, shown, server):
    program, *words = shlex.split(command, comments=True)
    if program == "curl":
        wait_until_served(server)
        # The reply has every field that the page shows.
        assert set(re.findall(r'"(\w+)":', shown)) <= curl(words).keys(), command
    else:
        assert program == "ensemblist", f"neither run nor in ONLY_PARSED: {command}"
        expanded = [it for word in words for it in (Path().glob(word) if "*" in word else [word])]
        assert not run_command(*expanded), command


def wait_until_served(server):
    for name in Registry("models").predictors():
        wait_for(lambda name=name: server.http.get(f"/v2/models/{name}/ready").is_success)


def curl(words):
    if not shutil.which("curl"):
        pytest.skip("curl is not installed")
    command = ["curl", "--fail-with-body", "--noproxy", "*", *words]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)
