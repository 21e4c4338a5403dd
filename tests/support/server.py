"""An OpenAI-compatible server on loopback that plays legal moves, and misbehaves on demand."""

import json
import re
import threading
import time
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import GeneratorType


def text_of(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


def legal_move(request, words=3):
    """A legal move that depends on the prompt alone, read from its last lines as a model would."""
    prompt = text_of(request["messages"][-1])
    draw = zlib.crc32(json.dumps(request["messages"][:2]).encode())
    line = re.findall(r'^- "(\w+)"(.*)$', prompt[prompt.rfind("JSON") :], re.MULTILINE)
    if not line and (fields := re.findall(r"^- (\w+) \((.*?)\)", prompt, re.MULTILINE)):
        return json.dumps({name: _a_value(kind, draw) for name, kind in fields})
    if not line:
        return f"A plain answer, number {draw}."
    (action, rest), move = line[0], {"reasoning": f"private-{draw}"}
    seats = [int(seat) for seat in re.findall(r"\d+", rest)]
    move["action"] = action
    if action in ("speak", "last_words"):
        move["text"] = " ".join(
            f"w{zlib.crc32(bytes([n % 256]), draw) % 9999}" for n in range(words)
        )
    elif action == "link":
        move["targets"] = seats[:2]
    elif action == "order":
        move["direction"] = "up"
    elif seats:
        move["target"] = seats[draw % len(seats)]
    elif draw % 3:
        move["action"] = "pass"
    return json.dumps(move)


def _a_value(kind, draw):
    """For a field of a judge's or a probe's answer, by the words that describe it."""
    if choices := re.findall(r'"(.*?)"', kind) * kind.startswith("one of"):
        return choices[draw % len(choices)]
    return draw % 2 == 0 if "true" in kind else draw % 4 + 1 if "seat" in kind else 1


def completion(request, content=None, finish="stop", message=None, **overrides):
    tokens = sum(len(text_of(each)) for each in request["messages"]) // 4
    content = legal_move(request) if content is None else content
    return {
        "model": request["model"] + "-served",
        "choices": [{"message": {"content": content, **(message or {})}, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": tokens,
            "completion_tokens": 20,
            "prompt_tokens_details": {"cached_tokens": tokens // 2},
        },
    } | overrides


def error(status, message, code=None, **headers):
    body = {"error": {"message": message, "code": code}}
    return status, body, {name.replace("_", "-"): str(value) for name, value in headers.items()}


def stream(*events):
    lines = (event if isinstance(event, str) else json.dumps(event) for event in events)
    body = ": keep-alive\r\n\r\n" + "".join(f"data: {line}\r\n\r\n" for line in lines)
    return 200, body, {"Content-Type": "text/event-stream"}


class Server(ThreadingHTTPServer):
    """`behave(request, number)` returns None for a good reply, a body, or (status, body, headers).

    A body may be "DRIP" (blank lines without end), "DROP" (the connection closes midway) or
    "HANG UP" (it closes before the headers). A generator's events are streamed as they come.
    """

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.behave = lambda request, number: None
        self.requests, self.keys, self.times, self.headers, self.paths = [], [], [], [], []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def first(self, *replies):
        """Give these replies first, and good ones from then on. A function gets the request."""

        def behave(request, number):
            reply = replies[number - 1] if number <= len(replies) else None
            return reply(request) if callable(reply) else reply

        self.behave = behave

    def handle_error(self, request, client_address):
        """Killed clients are expected."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        assert self.headers["Content-Type"] == "application/json"
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(request)
            server.keys.append(self.headers["Authorization"])
            server.headers.append(self.headers)
            server.paths.append(self.path)
            server.times.append(time.monotonic())
            number = len(server.requests)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        try:
            reply = server.behave(request, number)
        finally:
            with server.lock:
                server.in_flight -= 1
        reply = completion(request) if reply is None else reply
        with suppress(OSError):
            self._send(*(reply if isinstance(reply, tuple) else (200, reply, {})))

    def _send(self, status, body, headers):
        if body == "HANG UP":
            self.close_connection = True
            return
        if isinstance(body, GeneratorType):
            self.close_connection = True
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
            for event in body:
                self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
            return
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        length = 10**6 if body in ("DRIP", "DROP") else len(data)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": length,
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        for _ in range(400 if body == "DRIP" else 0):
            self.wfile.write(b"\n")
            time.sleep(0.05)
        self.wfile.write(data)
        self.close_connection = length != len(data)

    def log_message(self, *_):
        pass
