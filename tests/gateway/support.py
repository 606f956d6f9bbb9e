import socket
import time
from contextlib import closing, contextmanager

import httpx

from inkseek.engine.engine import Engine
from inkseek.gateway.server import Server
from inkseek.settings import Settings

QUERY = {"strokes": [{"x": [0, 9], "y": [0, 5]}]}
LINE = [[(0, 0), (9, 5)]]


def bearer(secret):
    return {"authorization": f"Bearer {secret}"} if secret else {}


def outcome(response):
    return response.status_code, response.json()["error"]["reason"] if response.is_error else None


@contextmanager
def another_gateway(**settings):
    """On the same home, with an engine of its own."""
    with (
        closing(Engine(Settings(**settings))) as engine,
        Server(engine) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=120) as web,
    ):
        server.warm_up()
        yield server, web


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def headers_sent(server, path, length, headers):
    """A socket that has sent a POST's headers, and none of its body."""
    with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), 60) as connection:
        fields = {"host": "127.0.0.1", "content-length": length, **headers}
        lines = [f"POST {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        yield connection


def status_from(connection):
    return int(connection.recv(4096).split()[1])
