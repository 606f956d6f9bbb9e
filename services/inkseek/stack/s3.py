"""SeaweedFS as an S3 server on loopback."""

import signal
from datetime import timedelta
from pathlib import Path

from inkseek.stack.installed import installed, password_file, private_folder
from inkseek.stack.process import HOST, Process, free_port

_BUCKET = _ACCESS_KEY = "inkseek"
_INNER_PORTS = [f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]


def s3(servers: Path, data: Path, port: int) -> Process:
    weed, data = installed(servers, "s3") / "bin" / "weed", private_folder(data)
    secret, endpoint = password_file(data).read_text(), f"http://{HOST}:{port}"
    options = {
        "dir": data,
        "ip": HOST,
        "ip.bind": HOST,
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 1024,
        "volume.max": 0,
        "s3": "true",
        "s3.port": port,
        "s3.port.iceberg": 0,
        **{name: free_port() for name in (*_INNER_PORTS, "s3.port.grpc")},
    }
    return Process(
        "s3",
        [weed, "-logtostderr", "server", *(f"-{name}={value}" for name, value in options.items())],
        data / "s3.log",
        lambda: _takes_writes(endpoint, secret),
        {
            "INKSEEK_STORE_URL": f"s3://{_BUCKET}",
            "INKSEEK_STORE_ENDPOINT": endpoint,
            "INKSEEK_STORE_ACCESS_KEY": _ACCESS_KEY,
            "INKSEEK_STORE_SECRET_KEY": secret,
        },
        {"AWS_ACCESS_KEY_ID": _ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": secret},
        # Its parts wait for each other in a graceful stop, and every write is already in its files.
        stop_signal=signal.SIGKILL,
    )


def _takes_writes(endpoint: str, secret: str) -> bool:
    """The port opens before the volumes do. The first write also makes the bucket."""
    from obstore.exceptions import BaseError
    from obstore.store import S3Store

    bucket = S3Store(
        _BUCKET,
        endpoint=endpoint,
        access_key_id=_ACCESS_KEY,
        secret_access_key=secret,
        client_options={"allow_http": True, "timeout": timedelta(seconds=5)},
        retry_config={"max_retries": 0},
    )
    try:
        bucket.put("ready", b"ready")
    except (BaseError, OSError):
        return False
    return True
