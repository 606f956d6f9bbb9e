"""Triton with its Python backend, on loopback."""

import os
import subprocess
from pathlib import Path

import grpc

from inkseek.rpc.calls import is_serving
from inkseek.stack.installed import installed, private_folder
from inkseek.stack.process import HOST, Process, free_port

# A killed server leaves its shared memory behind.
_AFTER_CLEANING = 'rm -f /dev/shm/"$0"*; exec "$@"'


def triton(servers: Path, data: Path, port: int, metrics_port: int = 0) -> Process:
    """It loads what `data`/models holds. Gateways send it any other model that they need."""
    environment, data = installed(servers, "triton"), private_folder(data)
    (packages,) = environment.glob("lib/python*/site-packages")
    server, shared_memory = packages / "pytriton" / "tritonserver", f"inkseek_triton_{port}_"
    (data / "models").mkdir(exist_ok=True)
    options = {
        "model-repository": data / "models",
        "model-control-mode": "explicit",
        "load-model": "*",
        "backend-directory": server / "backends",
        "backend-config": f"python,shm-region-prefix-name={shared_memory}",
        "disable-auto-complete-config": None,
        "strict-readiness": "false",
        "exit-timeout-secs": 10,
        "allow-http": "false",
        "allow-gpu-metrics": "false",
        "grpc-address": HOST,
        "grpc-port": port,
        "metrics-address": HOST,
        "metrics-port": metrics_port or free_port(),
    }
    flags = [f"--{name}" if value is None else f"--{name}={value}" for name, value in options.items()]
    python = [f"{environment}/bin/python", "-c", "import sys; print(sys.base_prefix, end='')"]
    prefix = subprocess.check_output(python, text=True)
    return Process(
        "triton",
        ["sh", "-c", _AFTER_CLEANING, shared_memory, server / "bin" / "tritonserver", *flags],
        data / "triton.log",
        lambda: answers_health(port),
        {"INKSEEK_TRITON_ADDRESS": f"{HOST}:{port}"},
        {
            # The backend finds its Python, and so numpy and ONNX Runtime, through PATH alone.
            "PATH": f"{environment / 'bin'}:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": f"{prefix}/lib:{packages}/nvidia_pytriton.libs",
            "OPENBLAS_NUM_THREADS": "1",
        },
    )


def answers_health(port: int) -> bool:
    with grpc.insecure_channel(f"{HOST}:{port}") as channel:
        return is_serving(channel)
