"""What every group of handlers starts from."""

from inkseek.catalog.collections import not_found
from inkseek.catalog.records import Collection
from inkseek.engine.engine import Engine
from inkseek.gateway.access.caller import Caller


class Handlers:
    """Made for one caller."""

    def __init__(self, engine: Engine, caller: Caller) -> None:
        self._engine = engine
        self._caller = caller

    def _collection(self, name: str) -> Collection:
        # By its id, since the name may have passed to another collection since the caller was admitted.
        if not self._caller.sees(collection := self._engine.collection(name)):
            raise not_found(name)
        return collection
