"""A Bokeh server on loopback that answers only those who know its secret address."""

import asyncio
import secrets
from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any, Self
from weakref import WeakSet

from bokeh.document import Document
from bokeh.resources import Resources
from bokeh.server.server import BaseServer
from bokeh.server.tornado import BokehTornado
from tornado.httpserver import HTTPServer
from tornado.httputil import HTTPServerRequest
from tornado.ioloop import IOLoop
from tornado.netutil import bind_sockets
from tornado.web import RedirectHandler, RequestHandler
from tornado.websocket import WebSocketHandler

LOOPBACK = "127.0.0.1"
LARGEST_UPLOAD = 20_000_000  # bytes; it is read while the page waits
_SECRET_BYTES = 24  # as in Jupyter's tokens

Build = Callable[[Document], object]


class Server:
    """Serves from a thread until `stop`. Each visit to `address` gets a document from `build`."""

    def __init__(self, build: Build, port: int = 0) -> None:
        try:
            self.sockets = bind_sockets(port, LOOPBACK)
        except OSError as error:
            raise OSError(f"Port {port} cannot be used: {error.strerror}. Try another.") from None
        self.port = self.sockets[0].getsockname()[1]
        self._application = _PrivateApplication(build, self.port)
        self.address = f"http://{LOOPBACK}:{self.port}{self._application.prefix}/"
        started: Future[None] = Future()
        self._thread = Thread(target=asyncio.run, args=[self._serve(started)], daemon=True)
        self._thread.start()
        started.result()

    def single_use_address(self) -> str:
        """An address that leads to the page the first time, and is refused after that."""
        ticket = secrets.token_hex(_SECRET_BYTES)
        self._application.tickets.add(ticket)
        return f"http://{LOOPBACK}:{self.port}/{ticket}"

    def stop(self) -> None:
        self._loop.add_callback(self._stopping.set)
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    async def _serve(self, started: Future[None]) -> None:
        try:
            self._loop = IOLoop.current()
            self._stopping = asyncio.Event()
            http = HTTPServer(self._application)
            http.add_sockets(self.sockets)
            bokeh = BaseServer(self._loop, self._application, http)
            bokeh.start()
        except Exception as error:
            started.set_exception(error)
            return
        started.set_result(None)
        await self._stopping.wait()
        self._application.close_websockets()
        await bokeh.stop_async()


class _PrivateApplication(BokehTornado):
    """The secret starts every path. A cookie would not do: it is sent to every local port."""

    def __init__(self, build: Build, port: int) -> None:
        self.secret = secrets.token_hex(_SECRET_BYTES)
        self.tickets: set[str] = set()
        self.websockets: WeakSet[WebSocketHandler] = WeakSet()
        self.hosts = [f"{LOOPBACK}:{port}", f"localhost:{port}"]

        def fill(document: Document) -> None:
            build(document)

        super().__init__(
            fill,
            prefix=self.secret,
            extra_websocket_origins=self.hosts,
            websocket_max_message_size_bytes=2 * LARGEST_UPLOAD,  # base64 adds a third
        )

    def find_handler(self, request: HTTPServerRequest, **options: Any) -> Any:
        """Every request passes through here, those for the websocket and for scripts too."""
        origin = request.headers.get("Origin")
        is_own_origin = origin is None or origin == f"http://{request.host}"
        if request.host in self.hosts and is_own_origin:
            first = request.path.removeprefix("/").partition("/")[0]
            if secrets.compare_digest(first.encode(), self.secret.encode()):
                return super().find_handler(request, **options)
            if first in self.tickets:
                self.tickets.remove(first)
                redirect = {"url": f"{self.prefix}/", "permanent": False}
                return self.get_handler_delegate(request, RedirectHandler, redirect)
        return self.get_handler_delegate(request, _Refusal)

    def resources(self, absolute_url: str | bool | None = None) -> Resources:
        """Bokeh's scripts come from this server, whatever the user's settings for Bokeh say."""
        return Resources(
            mode="server",
            root_url=f"{self.prefix}/",
            components=["bokeh", "bokeh-widgets"],
            log_level="warn",
        )

    def new_connection(self, protocol: Any, socket: Any, *others: Any, **options: Any) -> Any:
        self.websockets.add(socket)
        return super().new_connection(protocol, socket, *others, **options)

    def close_websockets(self) -> None:
        """Bokeh leaves them open when it stops, and then fails if one of them closes."""
        for websocket in list(self.websockets):
            websocket.on_connection_close()

    def log_request(self, handler: RequestHandler) -> None:
        """Log nothing, since a path holds the secret."""


class _Refusal(RequestHandler):
    def prepare(self) -> None:
        self.set_status(403)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(
            "This address does not open the playground. Use the whole address that fruitnet "
            "printed or, in a notebook, run the cell again."
        )
