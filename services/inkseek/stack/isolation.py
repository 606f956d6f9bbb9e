"""Keeping a server that listens on every interface off the network.

It runs in a network namespace that has only loopback. A relay inside takes connections from listening sockets
that were opened outside, on the machine's own loopback.
"""

import fcntl
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from inkseek.errors import FailedPrecondition
from inkseek.stack.process import HOST, Process

_UNSHARE = ("unshare", "--map-root-user", "--net")
_THIS = (sys.executable, "-P", "-m", "inkseek.stack.isolation")
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def has_only_loopback() -> bool:
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def isolated(process: Process, ports: Sequence[int]) -> Process:
    """The same server, of which only `ports` can be reached, and only on loopback."""
    if not shutil.which("unshare") or subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode:
        raise FailedPrecondition(
            "CANNOT_ISOLATE",
            f"{process.name} would listen on every interface, and `{' '.join(_UNSHARE)}` cannot confine it "
            f"here; run it elsewhere, and set {' and '.join(process.variables)}",
        )
    return replace(process, command=[*_THIS, "outside", ",".join(map(str, ports)), *process.command])


def _outside(ports: list[int], command: list[str]) -> None:
    listeners = [socket.create_server((HOST, port)) for port in ports]
    for listener in listeners:
        listener.set_inheritable(True)
    descriptors = ",".join(str(listener.fileno()) for listener in listeners)
    os.execvp(_UNSHARE[0], [*_UNSHARE, *_THIS, "inside", descriptors, *command])


def _inside(descriptors: list[int], command: list[str]) -> None:
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    # The whole process group is signalled, and the relay must outlast the server's draining.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    for descriptor in descriptors:
        threading.Thread(target=_accept, args=(socket.socket(fileno=descriptor),), daemon=True).start()
    sys.exit(subprocess.call(command))


def _accept(listener: socket.socket) -> None:
    while True:
        threading.Thread(target=_relay, args=(listener.accept()[0],), daemon=True).start()


def _relay(caller: socket.socket) -> None:
    with caller, suppress(OSError), socket.create_connection(caller.getsockname()) as server:
        (answers := threading.Thread(target=_copy, args=(server, caller), daemon=True)).start()
        _copy(caller, server)
        answers.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(2**18):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    side, numbers, *rest = sys.argv[1:]
    {"outside": _outside, "inside": _inside}[side]([int(number) for number in numbers.split(",")], rest)
