"""`inkseek up`."""

import shlex
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from inkseek.cli.service import on_stop
from inkseek.cli.terminal import say
from inkseek.errors import FailedPrecondition


def up(
    port: Annotated[
        int, typer.Option(min=0, max=65535, envvar="INKSEEK_PORT", help="For HTTP and the page.")
    ] = 8765,
    grpc_port: Annotated[
        int, typer.Option(min=0, max=65535, envvar="INKSEEK_GRPC_PORT", help="For gRPC.")
    ] = 8766,
    full: Annotated[bool, typer.Option("--full", help="Also run Triton, Milvus, PostgreSQL and S3.")] = False,
    servers: Annotated[
        Path, typer.Option(envvar="INKSEEK_SERVERS", help="Where deploy/install-*.sh put those.")
    ] = Path(".servers"),
) -> None:
    """Run the gateway and each service as a process of its own. A part that has an address is left there."""
    from inkseek.rpc.channels import joined
    from inkseek.settings import read_settings
    from inkseek.stack import services
    from inkseek.stack.process import free_port

    on_stop(signal.default_int_handler)
    settings, port, grpc_port = read_settings(), port or free_port(), grpc_port or free_port()
    folder, scheme = services.folder_of(settings), "https" if settings.tls_certificate else "http"
    try:
        with _alone_in(folder):
            stack = services.processes(settings, port, grpc_port, servers if full else None)
            say(f"Starting {', '.join(process.name for process in stack)}. Their logs are under {folder}.")
            with _published(services.variables_of(stack), folder / "environment"), services.running(stack):
                url = f"{scheme}://{joined(settings.host, port)}"
                say(f"The page is at {url}, and gRPC at {joined(settings.host, grpc_port)}.")
                say("Ready. Press Ctrl-C to stop.")
                services.keep_running(stack, say)
    except KeyboardInterrupt:
        say("Stopped.")


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    try:
        with FileLock(folder / "lock", blocking=False):
            yield
    except Timeout:
        raise FailedPrecondition("ALREADY_UP", f"another `inkseek up` is using {folder}") from None


@contextmanager
def _published(variables: Mapping[str, str], path: Path) -> Iterator[None]:
    """A shell that sources the file runs its commands, or another gateway, on this stack."""
    path.touch(mode=0o600)
    path.write_text("".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items()))
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
