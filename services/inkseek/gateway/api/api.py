"""Every handler, by the name of its RPC."""

from collections.abc import Callable
from typing import Any

from inkseek.engine.engine import Engine
from inkseek.gateway.api.collections import CollectionHandlers
from inkseek.gateway.api.items import ItemHandlers
from inkseek.gateway.api.operations import OperationHandlers
from inkseek.gateway.api.search import SearchHandlers
from inkseek.jobs.runner import Runner
from inkseek.progress import Progress, silent


class Api:
    """It has the methods of a gRPC stub, so a client can use it in place of one."""

    def __init__(self, engine: Engine, *, local: bool = False, progress: Progress = silent) -> None:
        """`local` says that the caller's files are on this machine. `progress` follows model conversion."""
        self.engine = engine
        self._runner = Runner(engine)
        self._groups = (
            CollectionHandlers(engine, progress),
            ItemHandlers(engine, local),
            SearchHandlers(engine),
            OperationHandlers(engine, self._runner),
        )

    def __getattr__(self, method: str) -> Callable[..., Any]:
        for group in self._groups:
            if hasattr(group, method):
                return getattr(group, method)
        raise AttributeError(method)

    def close(self) -> None:
        self._runner.close()
