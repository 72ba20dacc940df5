import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import run_python, start_python

import hmmd


def test_a_loop_of_fits_leaves_few_models(rows):
    kept = hmmd.HMM(2).fit(rows)
    kept_id, before = kept.model_id_, len(list(hmmd.Client().models()))
    for seed in range(20):
        hmmd.HMM(2, seed=seed).fit(rows)
    ids = [model["id"] for model in hmmd.Client().models()]
    assert len(ids) <= before + 1 and kept_id in ids


def test_threads_get_their_own_answers(rows):
    def shifted_mean(shift):
        return hmmd.HMM(1).fit(rows + shift).sample(1000, 0)[0].mean() - shift

    with ThreadPoolExecutor(8) as threads:
        means = list(threads.map(shifted_mean, range(32)))
    assert means == pytest.approx([means[0]] * 32)


def test_a_server_that_died_is_replaced(rows):
    model = hmmd.HMM(2).fit(rows)
    want, process = model.score(rows), hmmd._private._server._process
    process.kill()
    process.wait()
    assert model.score(rows) == want


def test_it_wants_a_key_that_is_not_on_its_command_line():
    transport, process = hmmd._private.transport(), hmmd._private._server._process
    assert transport._authorization["Authorization"].split()[1] not in " ".join(process.args)
    with pytest.raises(hmmd.Error, match="unauthorized"):
        hmmd.Client(transport._host, "").request("GET", "/models")


def test_it_needs_no_pandas_and_takes_no_settings_and_leaves_no_file(tmp_path):
    script = """
        sys.modules["pandas"] = None
        model = hmmd.HMM(2).fit(X)
        print(model.predict(X)[20], model.forecast(X, 3).means.shape, model.sample(4)[0].shape)
    """
    settings = {"HMMD_MAX_STATES": "1", "HMMD_TLS_CERT": "none", "HMMD_CLIENT_KEY": "another"}
    assert run_python(script, cwd=tmp_path, env=os.environ | settings) == "1 (3, 1) (4, 1)\n"
    assert not list(tmp_path.iterdir())


def test_workers_of_every_kind_can_use_a_model():
    script = """
        import joblib, multiprocessing
        model = hmmd.HMM(2).fit(X)
        def score(_):
            return model.score(X)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            scores = pool.map(score, range(8))
        scores += joblib.Parallel(2)(joblib.delayed(model.score)(X) for _ in range(2))
        print(len(scores), set(scores) == {model.score(X)})
    """
    assert run_python(script) == "10 True\n"


def test_it_outlives_ctrl_c_but_not_python():
    script = """
        import os, signal
        signal.signal(signal.SIGINT, lambda *_: None)
        address = hmmd._private.transport()._host
        os.killpg(0, signal.SIGINT)
        hmmd.HMM(2).fit(X)
        assert hmmd._private.transport()._host == address
        if os.fork():
            print(address, flush=True)
        sys.stdin.read()  # so the forked child lives on
    """
    with start_python(script, stdin=subprocess.PIPE, start_new_session=True) as process:
        host, port = process.stdout.readline().split(":")
        with socket.create_connection((host, int(port)), timeout=8) as connection:
            connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert connection.recv(4096).endswith(b"ok\n")
            process.send_signal(signal.SIGKILL)
            assert connection.recv(1) == b""  # long before the server would close an idle connection


def test_a_missing_or_broken_program_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(hmmd.Error, match="go install"):
        hmmd._private.Server()
    (tmp_path / "hmmd").write_text("#!/bin/sh\necho unknown flag >&2\n")
    (tmp_path / "hmmd").chmod(0o755)
    with pytest.raises(hmmd.Error, match="unknown flag"):
        hmmd._private.Server()
