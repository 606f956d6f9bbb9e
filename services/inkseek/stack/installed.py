"""What the launchers of installed servers share."""

import secrets
from pathlib import Path

from inkseek.errors import FailedPrecondition


def installed(servers: Path, name: str) -> Path:
    """The folder that the server's install script filled."""
    if not (servers / name / ".installed").exists():
        raise FailedPrecondition(
            "SERVER_NOT_INSTALLED", f"{name} is not installed; run deploy/install-{name}.sh {servers}"
        )
    return servers.absolute() / name


def private_folder(path: Path) -> Path:
    path.mkdir(parents=True, exist_ok=True, mode=0o700)
    return path.absolute()


def password_file(data: Path) -> Path:
    """Loopback is open to every user of the machine, so each server gets a password of its own."""
    if not (path := data / "password").exists():
        path.touch(mode=0o600)
        path.write_text(secrets.token_hex(16))
    return path
