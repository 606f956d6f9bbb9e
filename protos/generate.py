"""Lint the protos, and write the Python modules and the OpenAPI description under OUT (default: services)."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from google.api import annotations_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorSet

PROTOS = Path(__file__).parent
TOOLS = Path(sys.executable).parent


def main(out: Path) -> None:
    sources = sorted(str(path.relative_to(PROTOS)) for path in PROTOS.rglob("*.proto"))
    with tempfile.TemporaryDirectory() as scratch:
        image = Path(scratch, "image.binpb")
        protoc = [
            sys.executable,
            "-m",
            "grpc_tools.protoc",
            f"-I{PROTOS}",
            f"-I{Path(annotations_pb2.__file__).parents[2]}",
        ]
        plugins = [f"--plugin={TOOLS / name}" for name in ("protoc-gen-mypy", "protoc-gen-mypy_grpc")]
        outputs = [f"--python_out={out}", f"--mypy_out=quiet:{out}"]
        described = [f"--descriptor_set_out={image}", "--include_imports", "--include_source_info"]
        subprocess.run([*protoc, *plugins, *outputs, *described, *sources], check=True)
        # Internal services need no stubs: their clients are made from the descriptors.
        public = [source for source in sources if "/internal/" not in source]
        services = [source for source in public if "\nservice " in (PROTOS / source).read_text()]
        stubs = [f"--grpc_python_out={out}", f"--mypy_grpc_out=quiet:{out}"]
        subprocess.run([*protoc, *plugins, *stubs, *services], check=True)
        own = [argument for source in sources for argument in ("--path", source)]
        subprocess.run([TOOLS / "buf", "lint", image, "--config", PROTOS / "buf.yaml", *own], check=True)
        files = FileDescriptorSet.FromString(image.read_bytes())

    from inkseek.gateway.openapi import describe  # It reads the modules that were just written.

    (out / "inkseek/v1/openapi.json").write_text(json.dumps(describe(files), indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else PROTOS.parent / "services")
