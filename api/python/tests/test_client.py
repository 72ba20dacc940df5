import contextlib
import json
import pickle
import signal
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import ENDLESS, KEY, start_python

import hmmd

DROP = None  # a reply that is the connection's end
PROGRESS = {"share_done": 0.5, "elapsed_seconds": 3, "stage": "searching"}
RUNNING = 202, {"id": "j", "status": "running", "progress": PROGRESS}
SUCCEEDED = 200, {"id": "j", "status": "succeeded"}


def problem(status, code, **headers):
    return status, {"status": status, "code": code, "detail": "why"}, headers


@contextlib.contextmanager
def scripted(*replies):
    """A server that gives some replies in turn. It yields its address and what it was sent."""
    script, requests = iter(replies), []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def answer(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            requests.append({"line": f"{self.command} {self.path}", "port": self.client_address[1], **self.headers})
            reply = next(script)
            if reply is DROP:
                self.close_connection = True
                return
            status, body, *headers = reply
            self.send_response(status)
            for name, value in dict(*headers).items():
                self.send_header(name.replace("_", "-"), value)
            self.send_header("Content-Type", "application/problem+json" if "code" in body else "application/json")
            self.send_header("Content-Length", len(json.dumps(body)))
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        do_GET = do_POST = do_DELETE = answer

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
            thread.join()


@pytest.fixture
def pauses(monkeypatch):
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


def test_a_fit_is_retried_under_one_idempotency_key(pauses):
    replies = DROP, problem(429, "queue_full", Retry_After="7"), (502, {}), RUNNING, DROP, SUCCEEDED, SUCCEEDED
    with scripted(*replies) as (url, requests):
        client = hmmd.Client(url)
        assert client.fit({})["status"] == client.fit({})["status"] == "succeeded"
    keys = [request["Idempotency-Key"] for request in requests if request["line"].startswith("POST")]
    assert len(set(keys[:4])) == 1 and keys[4] != keys[0]
    assert 7 <= pauses[1] < 9


def test_retries_are_bounded(pauses):
    with scripted(*[problem(503, "unavailable")] * 3, problem(429, "queue_full", Retry_After="9999")) as (url, sent):
        for code, total in [("unavailable", 3), ("queue_full", 4)]:
            with pytest.raises(hmmd.Error, match=code):
                hmmd.Client(url, retries=2).request("GET", "/jobs")
            assert len(sent) == total


@pytest.mark.parametrize("line", ["POST /models", "POST /models/a/update", "POST /fit", "DELETE /models/score"])
def test_a_call_that_may_have_had_an_effect_is_not_repeated(line, pauses):
    with scripted(DROP, problem(429, "memory_busy"), problem(503, "unavailable")) as (url, requests):
        for code, total in [("unreachable", 1), ("unavailable", 3)]:
            with pytest.raises(hmmd.Error, match=code):
                hmmd.Client(url).request(*line.split(), {})
            assert len(requests) == total


def test_a_job_that_fails_later_raises_its_code():
    failed = 200, {"id": "j", "status": "failed", "error": problem(422, "job_timed_out")[1]}
    with scripted(RUNNING, failed, RUNNING, (200, {"id": "j", "status": "cancelled"})) as (url, _):
        for code in ("job_timed_out", "job_cancelled"):
            with pytest.raises(hmmd.Error) as error:
                hmmd.Client(url).fit({})
            assert (error.value.code, error.value.job_id) == (code, "j")


def test_progress_is_shown_only_where_it_is_watched(capsys, monkeypatch):
    with scripted(*[RUNNING, SUCCEEDED] * 3) as (url, requests):
        client = hmmd.Client(url)
        client.fit({})
        assert capsys.readouterr() == ("", "")
        monkeypatch.setattr("sys.stderr.isatty", lambda: True)
        client.fit({})
        assert "50% 3 s, searching" in capsys.readouterr().err
        monkeypatch.setitem(sys.modules, "ipykernel", None)
        client.fit({})
        assert "50%" in capsys.readouterr().out
    assert len({request["port"] for request in requests}) == 1


def test_the_key_goes_nowhere_else(monkeypatch):
    with scripted() as (elsewhere, strays), scripted((307, {}, {"Location": elsewhere})) as (url, requests):
        for variable in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(variable, elsewhere)
        monkeypatch.delenv("no_proxy", raising=False)
        monkeypatch.setenv("HMMD_CLIENT_KEY", KEY)
        with pytest.raises(hmmd.Error, match="not followed"):
            hmmd.Client(url).request("GET", "/jobs")
    assert requests[0]["Authorization"] == f"Bearer {KEY}" and not strays


def test_the_key_is_in_no_repr_or_pickle(service, rows, monkeypatch):
    model = hmmd.HMM(2, client=hmmd.Client(service, KEY)).fit(rows)
    saved = pickle.dumps(model)
    assert KEY not in repr(model) and KEY.encode() not in saved
    monkeypatch.delenv("HMMD_CLIENT_KEY", raising=False)
    with pytest.raises(hmmd.Error, match="unauthorized"):
        pickle.loads(saved).score(rows)
    monkeypatch.setenv("HMMD_CLIENT_KEY", KEY)
    assert pickle.loads(saved).model_id_ == model.model_id_
    assert pickle.loads(saved).score(rows) == model.score(rows)
    for url, key in [(service, KEY + "\n"), (f"http://me:{KEY}@127.0.0.1", None)]:
        with pytest.raises(ValueError) as error:
            hmmd.Client(url, key)
        assert KEY not in str(error.value)


@pytest.mark.parametrize("first_wait", [0, 100], ids=["while polling", "during the first request"])
def test_ctrl_c_cancels_the_job(service, first_wait):
    script = f"""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)  # which a background shell turns off
        hmmd._client.FIRST_WAIT_SECONDS = {first_wait}
        try:
            hmmd.HMM(2, client=hmmd.Client(*sys.argv[1:]), **{ENDLESS}).fit(X)
        except KeyboardInterrupt:
            print("interrupted")
    """
    client = hmmd.Client(service, KEY)
    before = client.request("GET", "/jobs", limit=1000)["jobs"]
    with start_python(script, service, KEY) as process:
        while process.poll() is None and len(client.request("GET", "/jobs", limit=1000)["jobs"]) == len(before):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "interrupted\n"
    after = client.request("GET", "/jobs", limit=1000)["jobs"]
    assert [job["status"] for job in after if job not in before] == ["cancelled"]
