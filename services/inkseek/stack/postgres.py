"""PostgreSQL on loopback."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

from inkseek.errors import Unavailable
from inkseek.stack.installed import installed, password_file, private_folder
from inkseek.stack.process import HOST, Process

# Backends outlive a killed server for a moment. Until they are gone, a new one cannot even print a setting.
_WHEN_FREE = 'for _ in $(seq 100); do "$@" -C shared_memory_size && break; sleep 0.1; done; exec "$@"'


def postgres(servers: Path, data: Path, port: int) -> Process:
    programs, data = installed(servers, "postgres") / "bin", private_folder(data)
    password, cluster = password_file(data), data / "cluster"
    if not cluster.exists():
        _initialise(programs, password, cluster)
    address = ["-h", HOST, "-p", str(port)]
    server = [str(programs / "postgres"), "-D", str(cluster), *address, "-k", ""]
    probe = [str(programs / "pg_isready"), "--quiet", *address, "-U", "inkseek", "-d", "postgres"]
    return Process(
        "postgres",
        [*_not_as_root(), "sh", "-c", _WHEN_FREE, "sh", *server],
        data / "postgres.log",
        lambda: subprocess.run(probe).returncode == 0,
        {"INKSEEK_DATABASE_URL": f"postgresql://inkseek:{password.read_text()}@{HOST}:{port}/postgres"},
        stop_signal=signal.SIGINT,
    )


def _initialise(programs: Path, password: Path, cluster: Path) -> None:
    draft = cluster.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    options = [
        "--username=inkseek",
        f"--pwfile={password}",
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        "--locale=C",
    ]
    done = subprocess.run(
        [*_not_as_root(), programs / "initdb", *options, draft], capture_output=True, text=True
    )
    if done.returncode:
        raise Unavailable("START_FAILED", f"postgres could not make {cluster}: {done.stderr.strip()}")
    draft.rename(cluster)


def _not_as_root() -> list[str]:
    """PostgreSQL needs an unprivileged user. One in a user namespace still reaches root's folders."""
    return ["unshare", "--map-user=nobody"] if os.geteuid() == 0 else []
