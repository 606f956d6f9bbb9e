"""A model bundle: ONNX and safetensors files, and a JSON record that names them by hash."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

RECORD = "bundle.json"
SHIPPED = Path(__file__).parents[1] / "bundles"


@dataclass(frozen=True)
class Bundle:
    folder: Path

    @classmethod
    def seal(cls, folder: Path, *, training_data: str, licence: str, **record: Any) -> Self:
        """Make a bundle of the files in `folder`. Writing the record last marks it complete."""
        files = {path.name: file_digest(path) for path in sorted(folder.iterdir()) if path.name != RECORD}
        record |= {"training_data": training_data, "licence": licence, "files": files}
        (folder / RECORD).write_bytes(json.dumps(record, indent=2, sort_keys=True).encode() + b"\n")
        return cls(folder)

    @cached_property
    def id(self) -> str:
        return file_digest(self.folder / RECORD)

    @cached_property
    def record(self) -> dict[str, Any]:
        return json.loads((self.folder / RECORD).read_bytes())

    @property
    def trained(self) -> bool:
        """Whether it was fitted to a user's collection."""
        return "validation" in self.record

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        """The contents of `name`.safetensors."""
        from safetensors.numpy import load_file  # Triton imports this module, and needs only ONNX Runtime.

        return load_file(self.folder / f"{name}.safetensors")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
