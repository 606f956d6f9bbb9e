"""The examples of docs/partners.md, run as they are printed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.gateway.certificates import write_certificates
from tests.gateway.support import another_gateway
from tests.support import drawing, run, run_json, write_files

ROOT = Path(__file__).parents[2]
GRPCURL = Path(os.environ.get("INKSEEK_SERVERS") or ROOT / ".servers").absolute() / "grpcurl/bin"
END = "--- end of an example ---"


def examples():
    """Each as shell commands, with the texts that its output must hold."""
    found = []
    for language, body in re.findall(
        r"^```(\w+)\n(.*?)^```", (ROOT / "docs/partners.md").read_text(), re.M | re.S
    ):
        if language == "text":
            found[-1][1].extend(body.splitlines())
        else:
            found.append(({"sh": body, "python": f"python - <<'PYTHON'\n{body}PYTHON\n"}[language], []))
    return found


def test_the_guides_examples_print_what_it_shows(tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), str(GRPCURL), os.environ["PATH"]])
    if not all(shutil.which(tool, path=path) for tool in ("grpcurl", "curl")):
        pytest.skip("this needs curl, and grpcurl from deploy/install-grpcurl.sh")
    write_certificates(tmp_path)
    write_files(
        tmp_path, {"scans/horse.png": drawing(1), "scans/moon.png": drawing(2), "query.png": drawing(2, 1)}
    )
    script = "".join(f"{commands}echo '{END}'\n" for commands, _ in examples())
    with another_gateway(tls_certificate=tmp_path / "server.pem", tls_key=tmp_path / "server.key") as (
        server,
        _,
    ):
        addresses = {"GATEWAY": server.grpc_address.removeprefix("https://"), "WEB": server.url}
        variables = os.environ | addresses | {"PATH": path, "no_proxy": "127.0.0.1"}
        result = subprocess.run(
            ["bash", "-euc", script], cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=600
        )
    assert result.returncode == 0, result.stderr
    assert all(tool in script for tool in ("grpcurl -", "python -"))
    for (_, expected), output in zip(examples(), result.stdout.split(END)[:-1], strict=True):
        assert [text for text in expected if text not in output] == [], output


def test_keys_are_listed_without_secrets_and_need_a_stated_scope(tenants):
    assert "--all-collections" in run("keys", "create", "vague", COLUMNS="200").stderr
    (made,) = run_json("keys", "create", "museum", "-c", "ours", "-c", "theirs")
    secret = made.pop("key")
    assert (made["role"], made["collections"]) == ("read", ["ours", "theirs"])
    assert run("keys", "revoke", made["id"]).returncode == 0
    listing = run("keys", "list").stdout
    assert all(text in listing for text in (made["id"], "ours, theirs", "revoked")) and secret not in listing
