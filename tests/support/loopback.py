"""A JSON server on loopback: the far end of every network call in the tests."""

import contextlib
import json
import threading
from collections.abc import Generator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Loopback:
    """Subclasses define `answer(path, headers, body)`, returning a status and JSON, raw bytes, or a
    generator of bytes, which are sent as an event stream as they come.
    """

    def __init__(self):
        owner = self
        self.headers = {}  # sent with every answer

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, answer = owner.answer(self.path, self.headers, body)
                if isinstance(answer, Generator):
                    self.stream(status, answer)
                    return
                raw = isinstance(answer, bytes)
                payload = answer if raw else json.dumps(answer).encode()
                with contextlib.suppress(ConnectionError):  # the client may have been cancelled
                    self.send_response(status)
                    self.send_header("content-type", "text/html" if raw else "application/json")
                    self.send_header("content-length", str(len(payload)))
                    for name, value in owner.headers.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(payload)

            def stream(self, status, pieces):
                with contextlib.suppress(ConnectionError), contextlib.closing(pieces):
                    self.send_response(status)
                    self.send_header("content-type", "text/event-stream")
                    self.end_headers()
                    for piece in pieces:
                        self.wfile.write(piece)

            disable_nagle_algorithm = True
            do_GET = do_POST = do_PUT = do_DELETE = respond  # noqa: N815

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self._server.request_queue_size = 128
        self._server.server_bind()
        self._server.server_activate()
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()
