"""Serves a folder to this machine alone, until it is interrupted.

usage: serve.py FOLDER PORT
"""

import contextlib
import functools
import sys
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Handler(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # Files of two builds must not mix.
        super().end_headers()

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def main(folder: str, port: int) -> None:
    try:
        server = ThreadingHTTPServer(
            ("127.0.0.1", port), functools.partial(Handler, directory=folder)
        )
    except OSError as error:
        sys.exit(f"dev: cannot serve on port {port}: {error.strerror}. Choose one: ./dev web PORT")
    with server, contextlib.suppress(KeyboardInterrupt):
        print(f"Open http://127.0.0.1:{server.server_port}/ and stop with Ctrl-C.", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
