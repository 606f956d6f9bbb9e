"""Both fronts in one process."""

import logging
import socket
import threading
from types import TracebackType
from typing import Self

import uvicorn

from inkseek.engine.engine import Engine
from inkseek.engine.search import Question
from inkseek.errors import InkseekError, Unavailable
from inkseek.gateway.api.api import Api
from inkseek.gateway.grpc_front import GrpcFront
from inkseek.gateway.http_front import http_app
from inkseek.preprocess.strokes import Strokes

HOST = "127.0.0.1"
_log = logging.getLogger(__name__)


class Server:
    """Listens from the start, and reports itself ready after `warm_up`. Port 0 picks a free port."""

    def __init__(self, engine: Engine, port: int = 0, grpc_port: int = 0) -> None:
        self._api = Api(engine)
        self._ready = threading.Event()
        try:
            listener = socket.create_server((HOST, port), backlog=2048)
        except OSError as error:
            raise Unavailable(
                "PORT_IN_USE", f"cannot listen on {HOST}:{port} ({error.strerror}); choose another --port"
            ) from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._grpc = GrpcFront(self._api, f"{HOST}:{grpc_port}")
        self.url = f"http://{HOST}:{listener.getsockname()[1]}"
        self.grpc_address = f"{HOST}:{self._grpc.port}"
        app = http_app(self._api, self._ready.is_set)
        self._http = uvicorn.Server(
            uvicorn.Config(app, log_level="warning", lifespan="off", timeout_graceful_shutdown=5)
        )
        self._http_thread = threading.Thread(target=self._http.run, args=([listener],), daemon=True)
        self._http_thread.start()

    def warm_up(self) -> None:
        """Load each collection's models and vectors, so that the first search is as fast as the rest."""
        engine = self._api.engine
        for collection in engine.catalog.collections.all():
            words = "line" if any(each.reads_text for each in collection.active.encodings) else ""
            try:
                engine.searcher(collection).page(
                    Question(strokes=Strokes([[(0, 0), (1, 1)]]), text=words), 0, 1
                )
            except InkseekError as error:
                _log.warning("the collection %r cannot be searched: %s", collection.name, error)
        self._ready.set()
        self._grpc.set_ready(True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._ready.clear()
        self._http.should_exit = True
        self._grpc.stop()
        self._http_thread.join()
        self._api.close()
