"""The stateless services that representations call."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any, Protocol, TypeVar

from inkseek.catalog.store import Store
from inkseek.context import carried
from inkseek.contour.service import Contours, LocalContours
from inkseek.descriptor.service import Descriptors, LocalDescriptors
from inkseek.extras import cluster_library
from inkseek.inference.runtime import Models, OnnxModels
from inkseek.preprocess.service import LocalPreprocessor, Preprocessor
from inkseek.settings import Settings

Task = TypeVar("Task")
Result = TypeVar("Result")

SERVICES = ("preprocess", "contour", "descriptor")
"""Each names a part, its `_address` setting, and the package whose `remote` has its Servicer and Client."""
_CALLS_AT_ONCE = 256


class Connection(Protocol):
    def check(self) -> None:
        """Raise Unavailable unless a replica is serving."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Parts:
    preprocess: Preprocessor = field(default_factory=LocalPreprocessor)
    contour: Contours = field(default_factory=LocalContours)
    descriptor: Descriptors = field(default_factory=LocalDescriptors)
    models: Models = field(default_factory=OnnxModels)
    connections: tuple[Connection, ...] = ()
    """Those of the parts that run elsewhere."""
    pool: Executor | None = None

    def map(self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """At the same time if parts run elsewhere. In process they would only compete for its cores."""
        if self.pool is None or len(tasks) < 2:
            return [work(task) for task in tasks]
        others = self.pool.map(carried(work), tasks[1:])
        return [work(tasks[0]), *others]

    def check(self) -> None:
        """Raise Unavailable, naming it, if a part that runs elsewhere is not serving."""
        for connection in self.connections:
            connection.check()

    def close(self) -> None:
        for connection in self.connections:
            connection.close()
        if self.pool:
            self.pool.shutdown(cancel_futures=True)


def parts_for(settings: Settings, store: Store | None = None) -> Parts:
    remote: dict[str, Any] = {
        name: import_module(f"inkseek.{name}.remote").Client(address)
        for name in SERVICES
        if (address := getattr(settings, f"{name}_address"))
    }
    if settings.triton_address:
        with cluster_library("INKSEEK_TRITON_ADDRESS"):
            from inkseek.inference.triton.client import TritonModels
        remote["models"] = TritonModels(settings.triton_address)
    pool = ThreadPoolExecutor(_CALLS_AT_ONCE, "stage") if remote else None
    local = Parts(models=OnnxModels(settings.threads), connections=tuple(remote.values()), pool=pool)
    return replace(local, **remote)
