"""Whether a search would succeed."""

import logging
import threading
from collections.abc import Callable, Iterable

from inkseek.catalog.records import Collection
from inkseek.engine.engine import Engine
from inkseek.engine.search import Question
from inkseek.errors import InkseekError, Unavailable
from inkseek.preprocess.strokes import Strokes

_log = logging.getLogger(__name__)
_CHECK_SECONDS = 1.0


class Readiness:
    """False until `warm_up` returns. From then on it is checked every second."""

    def __init__(self, engine: Engine, announce: Callable[[bool], None]) -> None:
        self._engine = engine
        self._announce = announce
        self._ready: bool | None = None
        self._stopped = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def __call__(self) -> bool:
        return bool(self._ready) and not self._stopped.is_set()

    def warm_up(self) -> None:
        """Load each collection's models and vectors, waiting for any part that is not up yet."""
        while not self._passes(self._load) and not self._stopped.wait(_CHECK_SECONDS):
            pass
        if self._watcher.ident is None:
            self._watcher.start()

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self) -> None:
        while not self._stopped.wait(_CHECK_SECONDS):
            self._passes(self._check)

    def _passes(self, check: Callable[[], None]) -> bool:
        ready = True
        try:
            check()
        except Exception as error:
            ready = False
            if self._ready is not False and not self._stopped.is_set():
                _log.warning("not ready: %s", error, exc_info=not isinstance(error, InkseekError))
        if ready != self._ready:
            self._announce(ready)
            self._ready = ready
        return ready

    def _load(self) -> None:
        self._engine.parts.check()
        self._search(self._engine.catalog.collections.all())

    def _check(self) -> None:
        """A real search costs a model run, so it is made only where something cheaper raises a doubt."""
        collections = self._engine.catalog.collections.all()
        try:
            self._engine.parts.check()
        except Unavailable:
            if not collections:
                raise
            # A search may do without the part that is down.
            self._search({each.active.encodings: each for each in collections}.values())

    def _search(self, collections: Iterable[Collection]) -> None:
        for collection in collections:
            words = "line" if any(each.reads_text for each in collection.active.encodings) else ""
            try:
                self._engine.searcher(collection).page(
                    Question(strokes=Strokes([[(0, 0), (1, 1)]]), text=words), 0, 1
                )
            except Unavailable:
                raise
            except Exception as error:
                _log.warning("the collection %r cannot be searched: %s", collection.name, error)
