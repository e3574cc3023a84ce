"""A web server on loopback that sends the start of a file, and then nothing until the client hangs up."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Stalling(ThreadingHTTPServer):
    def __init__(self, sent, total=None):
        """With `sent` None it does not even answer."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.sent, self.total = sent, total
        self.asked, self.hung_up = threading.Event(), threading.Event()
        url = f"http://127.0.0.1:{self.server_port}/box.mcpb"
        self.package = {"registryType": "mcpb", "identifier": url, "fileSha256": "0" * 64}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        web = self.server
        web.asked.set()
        with suppress(ConnectionError):
            if web.sent is not None:
                self.send_response(200)
                if web.total:
                    self.send_header("Content-Length", str(web.total))
                self.end_headers()
                self.wfile.write(bytes(web.sent))
            self.rfile.read(1)
        web.hung_up.set()

    def log_message(self, *_):
        pass
