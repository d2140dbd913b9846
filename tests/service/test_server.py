"""What only real processes and sockets can show."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import closing, suppress

import httpx
import pytest

from ensemblist.errors import InputError
from ensemblist_service.listening import listen
from ensemblist_service.server import serve
from ensemblist_service.settings import Settings
from tests.serving import PATIENCE_SECONDS, running_server, scraped, wait_for
from tests.versions import make_rows

BODY = json.dumps({"rows": make_rows(n=1)}).encode()
# Each worker imports the main script again.
FAILS_TO_START = """
from ensemblist.cli.root import main
from ensemblist_service.loading.shelf import Shelf

Shelf.refresh = None
if __name__ == "__main__":
    main()
"""


def connect(server):
    address = httpx.URL(server.url)
    connection = http.client.HTTPConnection(address.host, address.port, timeout=PATIENCE_SECONDS)
    connection.connect()
    return connection


def last_words(server, sent):
    """All that the server says to these bytes before it closes the connection."""
    with connect(server).sock as sock:
        with suppress(ConnectionError):
            sock.sendall(sent)
        return sock.recv(4096)


def half_sent(server):
    """A connection whose request the server has begun to read."""
    connection = connect(server)
    headers = {"content-length": len(BODY), "expect": "100-continue"}
    connection.request("POST", "/predict/binary", BODY[:10], headers)
    assert connection.sock.recv(100).startswith(b"HTTP/1.1 100")
    return closing(connection)


def finish_across_a_stop(server):
    with half_sent(server) as connection:
        server.process.terminate()
        wait_for(lambda: not server.is_answering())
        connection.send(BODY[10:])
        assert connection.getresponse().status == 200
    assert server.process.wait(PATIENCE_SECONDS) == 0


def test_an_offer_of_another_protocol_is_declined_and_the_body_is_read(stocked):
    offer = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2-settings": "AAEA"}
    with running_server(stocked.path) as server, closing(connect(server)) as connection:
        expected = server.http.post("/predict/binary", content=BODY).json()["probabilities"]
        for body in (BODY, iter([BODY[:10], BODY[10:]]), BODY + b" " * 500_000):
            connection.request("POST", "/predict/binary", body, offer)
            assert json.load(connection.getresponse())["probabilities"] == expected
        assert b"invalid_http" in last_words(server, b"CONNECT localhost:1 HTTP/1.1\r\n\r\n")


def test_two_workers_count_as_one_through_a_restart_and_stop_cleanly(stocked):
    with running_server(stocked.path, workers=2, access_log=True) as server:
        server.http.headers["connection"] = "close"

        def workers_of_100_requests():
            n_logged = len(server.log())
            for _ in range(100):
                assert server.http.post("/predict/binary", content=BODY).status_code == 200
            return {line["pid"] for line in server.log()[n_logged:] if "request_id" in line}

        def counts():
            champion = server.http.get("/compare/binary").json()["models"][0]
            return champion["latency"]["live"]["count"], scraped(server.http, "rows_total")

        killed, kept = server.worker_pids()
        assert workers_of_100_requests() == {killed, kept}
        assert {counts() for _ in range(5)} == {(100, 100)}
        os.kill(killed, signal.SIGKILL)
        wait_for(lambda: len(server.worker_pids()) == 3)
        assert killed not in workers_of_100_requests()
        assert {counts() for _ in range(5)} == {(200, 200)}
        with pytest.raises(InputError, match="--port"):
            listen(Settings(port=httpx.URL(server.url).port))
        finish_across_a_stop(server)


def test_one_worker_refuses_broken_requests_and_stops_cleanly(stocked, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    limits = {"body_timeout_seconds": 3, "keep_alive_seconds": 1, "max_body_bytes": 1000}
    with running_server(stocked.path, **limits) as server:
        with half_sent(server) as stalled:
            assert b'"invalid_http"' in last_words(server, b"hello\r\n\r\n")
            endless_header = b"GET / HTTP/1.1\r\nname: " + b"x" * 2**20
            assert b'"headers_too_large"' in last_words(server, endless_header)
            assert last_words(server, b"") == last_words(server, b"GET / HT") == b""
            reply = server.http.post("/predict/binary", content=iter([b" " * 600] * 2))
            assert reply.status_code == 413
            reply = stalled.getresponse()
            assert (reply.status, json.load(reply)["code"]) == (408, "body_timeout")
        pipelined = b"GET /health/live HTTP/1.1\r\n\r\nHEAD /docs HTTP/1.1\r\n\r\n" * 2
        with connect(server).sock as sock, sock.makefile("rb") as replies:
            sock.sendall(pipelined)
            assert re.findall(rb"HTTP/1.1 (\d+)", replies.read()) == [b"200"] * 4
        assert list(tmp_path.glob("ensemblist-*/*.counters"))
        finish_across_a_stop(server)
        assert len(server.log()) == len(server.log_path.read_text().splitlines())
    assert not list(tmp_path.glob("ensemblist-*"))


def test_trailers_have_the_limit_of_headers_and_chunks_do_not(stocked):
    with running_server(stocked.path) as server:
        chunks = iter([BODY, *[b" " * 50_000] * 20])
        assert server.http.post("/predict/binary", content=chunks).status_code == 200
        head = b"POST /predict/binary HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n0\r\n"
        trailers = b"name: %s\r\n\r\n" % (b"x" * 2**20)
        assert b'"headers_too_large"' in last_words(server, head + trailers)


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_worker_that_cannot_start_fails_the_command(tmp_path, workers):
    script = tmp_path / "failing.py"
    script.write_text(FAILS_TO_START)
    command = [sys.executable, script, "serve", "--port", "0", "--workers", workers]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=PATIENCE_SECONDS)
    assert done.returncode == 3


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "0"])
def test_listening_beyond_loopback_needs_a_key(host, monkeypatch):
    def bind(*_, **__):
        raise NotImplementedError

    monkeypatch.setattr(socket, "create_server", bind)
    with pytest.raises(InputError, match="ENSEMBLIST_ALLOW_ANONYMOUS"):
        serve(Settings(host=host))
    for allowed in ({"api_key": "sesame"}, {"allow_anonymous": True}):
        with pytest.raises(NotImplementedError):
            serve(Settings(host=host, **allowed))


def test_flags_override_the_environment_and_bad_values_are_named(monkeypatch):
    monkeypatch.setenv("ENSEMBLIST_WORKERS", "3")
    assert (Settings.of(workers=None).workers, Settings.of(workers=2).workers) == (3, 2)
    monkeypatch.setenv("ENSEMBLIST_MAX_ROWS", "many")
    with pytest.raises(InputError, match="ENSEMBLIST_MAX_ROWS"):
        Settings.of()


def test_the_key_can_come_from_a_file_but_cannot_be_blank(tmp_path):
    path = tmp_path / "key"
    path.write_text("sesame\n")
    assert Settings(api_key_file=path).key() == b"sesame"
    path.write_text("\n")
    with pytest.raises(InputError, match="blank"):
        Settings(api_key_file=path).key()
