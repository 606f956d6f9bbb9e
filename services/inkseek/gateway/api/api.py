"""Every handler, by the name of its RPC."""

from collections.abc import Callable
from typing import Any

from inkseek.engine.engine import Engine
from inkseek.gateway.access.caller import OWNER, Caller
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
        self._local = local
        self._progress = progress

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return self.handler(method, OWNER)

    def handler(self, method: str, caller: Caller) -> Callable[..., Any]:
        """It sees only the caller's collections. Whether the caller may use it is for the gate to say."""
        for group in (
            SearchHandlers(self.engine, caller),
            ItemHandlers(self.engine, caller, self._local),
            CollectionHandlers(self.engine, caller, self._progress),
            OperationHandlers(self.engine, caller, self._runner),
        ):
            if hasattr(group, method):
                return getattr(group, method)
        raise AttributeError(method)

    def close(self) -> None:
        self._runner.close()
