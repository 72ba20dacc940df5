"""The service's calls, with JSON in and out."""

import contextlib
import os
import uuid
from collections.abc import Iterator, Mapping
from typing import Any, Self
from urllib.parse import quote, urlencode

from . import _private
from ._errors import Error, error_of
from ._progress import Progress
from ._transport import Transport
from ._wire import JSON, Observations, Reply, Request, encode, post

KEY_VARIABLE = "HMMD_CLIENT_KEY"

# How long one request waits for a job. The first is short, since until it ends the job's id is not known.
FIRST_WAIT_SECONDS = 0.5
WATCHED_WAIT_SECONDS = 0.2
UNWATCHED_WAIT_SECONDS = 10


class Client:
    """A connection to a service or, given no address, to this process's private one. Threads may share it.

    The key is by default that in the variable HMMD_CLIENT_KEY. A pickle leaves it out, and takes the variable's
    when it is loaded. A call that is safe to repeat gets so many `retries`. `timeout` is the longest silence, in
    seconds, and does not limit a job. `progress` is by default shown on a terminal and in a notebook.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retries: int = 6,
        timeout: float = 600,
        progress: bool | None = None,
    ) -> None:
        if retries < 0 or timeout <= 0:
            raise ValueError("retries cannot be negative, and timeout must be above 0")
        if url is None and key is not None:
            raise ValueError("a key needs the address of its service")
        self.url = url
        self.retries = retries
        self.timeout = timeout
        self.progress = progress
        self._remote = None if url is None else Transport(url, os.environ.get(KEY_VARIABLE) if key is None else key)

    def __repr__(self) -> str:
        return "Client()" if self.url is None else f"Client({self.url!r})"

    def __getstate__(self) -> JSON:
        return {"url": self.url, "retries": self.retries, "timeout": self.timeout, "progress": self.progress}

    def __setstate__(self, state: JSON) -> None:
        Client.__init__(self, **state)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # so that a clone of an estimator keeps the key

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the idle connections to a service. A later call opens another."""
        if self._remote is not None:
            self._remote.close()

    def request(self, method: str, path: str, body: Mapping[str, Any] | None = None, **query: Any) -> Any:
        """Makes any call of the HTTP API in JSON, as in `request("GET", "/jobs", limit=5)`."""
        query = {name: value for name, value in query.items() if value is not None}
        request = Request(method, f"{path}?{urlencode(query)}" if query else path)
        if body is not None:
            request.headers, request.body = {"Content-Type": "application/json"}, [encode(body)]
        return self._send(self._transport(), request).json()

    def models(self, name: str | None = None, tag: str | None = None) -> Iterator[JSON]:
        """Lists the stored models, newest first, without their parameters."""
        page = self.request("GET", "/models", name=name, tag=tag)
        yield from page["models"]
        while "next_cursor" in page:
            page = self.request("GET", "/models", name=name, tag=tag, cursor=page["next_cursor"])
            yield from page["models"]

    def fit(self, request: Mapping[str, Any]) -> JSON:
        """Sends a request of POST /fit, and returns the job once it has succeeded. Ctrl-C cancels it."""
        return self._fit(self._transport(), request, None)

    def _transport(self) -> Transport:
        return self._remote or _private.transport()

    def _send(self, transport: Transport, request: Request) -> Reply:
        return transport.send(request, self.retries, self.timeout)

    def _fit(self, transport: Transport, fields: Mapping[str, Any], observations: Observations | None) -> JSON:
        submission = post(f"/fit?wait={FIRST_WAIT_SECONDS}", fields, observations)
        submission.headers["Idempotency-Key"] = str(uuid.uuid4())
        progress = Progress(self.progress)
        wait = min(WATCHED_WAIT_SECONDS if progress.shown else UNWATCHED_WAIT_SECONDS, self.timeout / 2)
        job: JSON | None = None
        try:
            job = self._send(transport, submission).json()
            while job["status"] in ("queued", "running"):
                progress.show(job)
                job = self._send(transport, Request("GET", f"/jobs/{job['id']}?wait={wait}")).json()
        except KeyboardInterrupt:
            self._cancel(transport, submission, job)
            raise
        finally:
            progress.clear()
        if job["status"] == "cancelled":
            raise Error("job_cancelled", "the job was cancelled", 409, job["id"])
        if job["status"] == "failed":
            raise error_of(job["error"] | {"job_id": job["id"]})
        return job

    def _cancel(self, transport: Transport, submission: Request, job: JSON | None) -> None:
        """Cancels a job whose id may not have arrived. The same idempotency key then finds it."""
        if not submission.delivered:
            return
        timeout = min(self.timeout, UNWATCHED_WAIT_SECONDS)
        with contextlib.suppress(Error):  # the interruption is what the caller must see
            submission.target = "/fit?wait=0"
            job = job or transport.send(submission, 1, timeout).json()
            transport.send(Request("DELETE", f"/jobs/{job['id']}"), 1, timeout)


def model_path(reference: str) -> str:
    return "/models/" + quote(reference, safe="")
