"""HTTP to one address: kept connections, and retries. It follows no redirect and uses no proxy."""

import http.client
import os
import random
import ssl
import time
import weakref
from urllib.parse import urlsplit

import numpy as np

from ._errors import Error, error_of
from ._wire import Reply, Request

CONNECT_SECONDS = 10
# A connection that has been idle for longer is not used again, since a server or a proxy may have dropped it.
MAX_IDLE_SECONDS = 30
# The pause between tries doubles from the first. A Retry-After beyond the longest ends the retries.
FIRST_PAUSE_SECONDS = 0.1
MAX_PAUSE_SECONDS = 30
# A body up to this size is copied into one piece, which costs less than a packet for each.
MAX_JOINED_BYTES = 1 << 16

CALLS_THAT_STORE_NOTHING = frozenset(
    ["score", "decode", "filter", "forecast", "sample", "diagnose", "uncertainty", "effects", "compare"]
)


class Transport:
    """It is safe under threads, and after a fork."""

    def __init__(self, url: str, key: str | None) -> None:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc or parts.query:
            raise ValueError("the address must be like http://127.0.0.1:8080, with no password or query")
        if key and not (key.isascii() and key.isprintable()):
            raise ValueError("the key must be printable ASCII")  # http.client's own error would quote it
        self._host = parts.netloc
        self._prefix = parts.path.rstrip("/")
        self._tls = ssl.create_default_context() if parts.scheme == "https" else None
        self._authorization = {"Authorization": f"Bearer {key}"} if key else {}
        self._idle: list[tuple[http.client.HTTPConnection, int, float]] = []  # with its process and last use
        weakref.finalize(self, _close_all, self._idle)

    def close(self) -> None:
        _close_all(self._idle)

    def send(self, request: Request, retries: int, timeout: float) -> Reply:
        """Returns a reply of success, or raises an Error."""
        repeatable = _is_repeatable(request)
        for attempt in range(retries + 1):
            pause = min(FIRST_PAUSE_SECONDS * 2**attempt, MAX_PAUSE_SECONDS)
            try:
                # Only a call that can be repeated may risk a connection that the other end has closed.
                reply = self._exchange(request, timeout, reuse=repeatable and attempt == 0)
            except (OSError, http.client.HTTPException) as cause:
                error = Error("unreachable", f"no answer from {self._host}: {cause!r}")
                hopeless = isinstance(cause, TimeoutError | ssl.SSLCertVerificationError)
                transient = not hopeless and (repeatable or not request.delivered)
            else:
                if reply.status < 300:
                    return reply
                error = _refusal(reply)
                transient = reply.status == 429 or repeatable and reply.status in (502, 503, 504)
                transient = transient and error.job_id is None
                asked = reply.headers.get("Retry-After", "")
                pause = max(pause, int(asked) if asked.isdecimal() else 0)
            if not transient or attempt == retries or pause > MAX_PAUSE_SECONDS:
                break
            time.sleep(pause * random.SystemRandom().uniform(1, 1.25))
        raise error

    def _exchange(self, request: Request, timeout: float, reuse: bool) -> Reply:
        size = sum(map(len, request.body))
        body = b"".join(request.body) if size <= MAX_JOINED_BYTES else request.body
        headers = request.headers | self._authorization | {"Content-Length": str(size)}
        connection = (self._take_idle() if reuse else None) or self._connect()
        try:
            connection.sock.settimeout(timeout)
            request.delivered = True
            connection.request(request.method, self._prefix + request.target, body, headers)
            with connection.getresponse() as response:
                reply = _read(response)
        except BaseException:
            connection.close()
            raise
        if connection.sock is not None:
            self._idle.append((connection, os.getpid(), time.monotonic()))
        return reply

    def _take_idle(self) -> http.client.HTTPConnection | None:
        while True:
            try:
                connection, process, used_at = self._idle.pop()
            except IndexError:
                return None
            if process == os.getpid() and time.monotonic() - used_at < MAX_IDLE_SECONDS:
                return connection
            connection.close()

    def _connect(self) -> http.client.HTTPConnection:
        if self._tls is None:
            connection = http.client.HTTPConnection(self._host, timeout=CONNECT_SECONDS)
        else:
            connection = http.client.HTTPSConnection(self._host, timeout=CONNECT_SECONDS, context=self._tls)
        connection.connect()
        return connection


def _close_all(idle: list[tuple[http.client.HTTPConnection, int, float]]) -> None:
    while idle:
        idle.pop()[0].close()


def _is_repeatable(request: Request) -> bool:
    """Whether the request does the same when it is sent twice. To delete a name twice would delete two models."""
    path = request.target.partition("?")[0]
    if request.method == "POST":
        if path == "/fit":
            return "Idempotency-Key" in request.headers
        return path.rpartition("/")[2] in CALLS_THAT_STORE_NOTHING
    return request.method == "GET" or request.method == "DELETE" and path.startswith("/jobs/")


def _read(response: http.client.HTTPResponse) -> Reply:
    if not response.length:
        return Reply(response.status, response.headers, np.frombuffer(bytearray(response.read()), np.uint8))
    body = np.empty(response.length, np.uint8)
    if response.readinto(body.data) < body.size:
        raise ConnectionError("the reply is cut short")
    return Reply(response.status, response.headers, body)


def _refusal(reply: Reply) -> Error:
    if reply.headers.get_content_type() == "application/problem+json":
        return error_of(reply.json())
    location = reply.headers.get("Location")
    what = f"a redirect to {location}, which is not followed" if location else repr(reply.body[:200].tobytes())
    return Error("bad_reply", f"status {reply.status} with {what}", reply.status)
