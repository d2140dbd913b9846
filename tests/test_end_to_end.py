"""The commands as a user runs them, each in a process of its own."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys

import httpx
import numpy as np
import polars as pl
import pytest

import ensemblist
from tests.serving import running_server, wait_for
from tests.training.made_up import made_up_table

PROGRAM = [sys.executable, "-m", "ensemblist"]


def run(folder, *arguments):
    return subprocess.run([*PROGRAM, *arguments], cwd=folder, capture_output=True, text=True)


def test_the_command_line_python_and_http_give_the_same_answers(tmp_path):
    table = made_up_table("multiclass")
    table.write_csv(tmp_path / "toy.csv")
    options = ["--target", "y", "--models", "stacking", "--budget", "600", "--json"]
    trained = run(tmp_path, "train", "toy.csv", *options)
    assert "lightgbm" in trained.stderr
    assert len(json.loads(trained.stdout)["models"]) == 4

    registry = tmp_path / "models"
    model = ensemblist.load("toy", registry)
    run(tmp_path, "predict", "toy", "toy.csv", "-o", "answers.csv").check_returncode()
    written = pl.read_csv(tmp_path / "answers.csv")
    with running_server(registry) as server:
        reply = server.http.post(
            "/predict/toy", json={"rows": json.loads(table.write_json())}
        ).json()
    assert written["prediction"].to_list() == reply["predictions"] == model.predict(table).tolist()
    columns = [f"probability_{label}" for label in model.classes]
    for probabilities in (written[columns].to_numpy(), reply["probabilities"]):
        np.testing.assert_allclose(probabilities, model.predict_proba(table), rtol=1e-9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv", "--target", "y"], "absent.csv"),
        (["toy.csv", "--target", "color"], "Did you mean 'colour'"),
        (["toy.csv", "--target", "y", "--floor", "high"], "precision=0.9"),
    ],
)
def test_bad_input_gets_a_message_and_publishes_nothing(arguments, message, tmp_path):
    made_up_table("binary").write_csv(tmp_path / "toy.csv")
    done = run(tmp_path, "train", *arguments)
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.rglob("manifest.json"))


@pytest.mark.parametrize("has_terminal", [False, True])
def test_ctrl_c_publishes_only_if_someone_says_yes(has_terminal, tmp_path):
    made_up_table("multiclass", 5000).write_csv(tmp_path / "toy.csv")
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n")
    with subprocess.Popen(
        [*PROGRAM, "train", "toy.csv", "--target", "y", "--budget", "600"],
        cwd=tmp_path,
        stdin=terminal if has_terminal else subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        next(line for line in process.stderr if "log_loss" in line)
        os.killpg(process.pid, signal.SIGINT)  # As a terminal does: to the workers too.
        assert "Traceback" not in process.stderr.read()
    os.close(keyboard)
    os.close(terminal)
    assert (process.returncode == 0) == has_terminal
    assert len(list(tmp_path.rglob("manifest.json"))) == has_terminal


def test_the_demo_prints_a_curl_line_that_works(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def is_ready():
        try:
            return httpx.get(f"http://127.0.0.1:{port}/health/ready").is_success
        except httpx.TransportError:
            return False

    command = [*PROGRAM, "demo", "--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        try:
            curl = next(line for line in demo.stdout if line.startswith("curl"))
            wait_for(is_ready)
            _, url, *_, body = shlex.split(curl)
            reply = httpx.post(url, content=body, headers={"Content-Type": "application/json"})
        finally:
            demo.terminate()
    assert reply.json()["predictions"][0] in {"Adelie", "Chinstrap", "Gentoo"}
