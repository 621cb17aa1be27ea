"""Takes llama-server's place where that is not installed. It opens the model's file, and makes no moves."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import gguf


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()
        choice = {"message": {"role": "assistant", "content": '{"moves": ""}'}, "finish_reason": "stop"}
        self.wfile.write(json.dumps({"choices": [choice]}).encode())


if __name__ == "__main__":
    options = dict(zip(sys.argv[1::2], sys.argv[2::2], strict=True))
    assert gguf.GGUFReader(options["-m"]).tensors
    ThreadingHTTPServer((options["--host"], int(options["--port"])), Handler).serve_forever()
