"""Milvus standalone and Milvus Lite."""

import json
import signal
import sys
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from inkseek.stack.installed import installed, private_folder
from inkseek.stack.process import HOST, Process, free_port, is_listening

_ROLES = ("ROOTCOORD", "DATACOORD", "QUERYCOORD", "DATANODE", "QUERYNODE", "INDEXNODE")


def milvus_lite(data: Path, port: int) -> Process:
    data = private_folder(data)
    # Lite does not guard a collection against two writers, so it gets one worker.
    options = ["--data-dir", str(data / "db"), "--host", HOST, "--port", str(port), "--max-workers", "1"]
    return Process(
        "milvus-lite",
        [sys.executable, "-m", "milvus_lite", "server", *options],
        data / "milvus-lite.log",
        lambda: is_listening(port),
        {"INKSEEK_MILVUS_URL": f"http://{HOST}:{port}"},
    )


def milvus(servers: Path, data: Path, port: int) -> Process:
    """It listens on every interface, so start it in a network namespace that has only loopback."""
    folder, data = installed(servers, "milvus"), private_folder(data)
    (data / "logs").mkdir(exist_ok=True)
    health_port = free_port()
    # Each variable overrides the key of the same name in the installed milvus.yaml.
    environment = {
        "DEPLOY_MODE": "STANDALONE",
        "MILVUSCONF": folder / "configs",
        "LD_LIBRARY_PATH": folder / "bin",
        "MILVUS_RUN_DIR": data / "run",
        "LOCALSTORAGE_PATH": data / "segments",
        "ROCKSMQ_PATH": data / "queue",
        "ETCD_DATA_DIR": data / "etcd",
        "ETCD_CONFIG_PATH": _configure_etcd(data),
        "ETCD_LOG_PATH": "stdout",
        "ETCD_LOG_LEVEL": "error",
        "LOG_FILE_ROOTPATH": data / "logs",
        "LOG_LEVEL": "warn",
        # After a crash it waits this many seconds for its old sessions to lapse.
        "COMMON_SESSION_TTL": 10,
        "METRICS_PORT": health_port,
        "PROXY_PORT": port,
        "PROXY_INTERNALPORT": free_port(),
        **{f"{role}_PORT": free_port() for role in _ROLES},
    }
    return Process(
        "milvus",
        ["env", "--chdir", data, folder / "bin" / "milvus", "run", "standalone"],
        data / "milvus.log",
        lambda: _is_healthy(health_port) and is_listening(port),
        {"INKSEEK_MILVUS_URL": f"http://{HOST}:{port}"},
        {name: str(value) for name, value in environment.items()},
        # A graceful stop takes many seconds and ends in a crash. It recovers from its message queue.
        stop_signal=signal.SIGKILL,
    )


def _configure_etcd(data: Path) -> Path:
    """The embedded etcd would take the well-known ports."""
    clients, peers = (f"http://{HOST}:{free_port()}" for _ in range(2))
    settings = {"listen-client-urls": clients, "advertise-client-urls": clients, "listen-peer-urls": peers}
    (path := data / "etcd.yaml").write_text(json.dumps(settings))
    return path


def _is_healthy(port: int) -> bool:
    try:
        with closing(HTTPConnection(HOST, port, timeout=5)) as connection:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
