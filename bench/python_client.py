"""The checkout's Python client beside hmmlearn, for compare.py."""

import importlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from problems import Problem

SOURCE = Path(__file__).resolve().parents[1] / "api" / "python" / "src"
MAX_REPEATS = 5
REPEAT_SECONDS = 10  # a script is not run again once it has taken so long in all

SCRIPT = """
import numpy as np
{imports}
X, lengths = np.load("X.npy"), np.load("lengths.npy")
model = {constructor}.fit(X, lengths)
states, score = model.predict(X, lengths), model.score(X, lengths)
np.save("path.npy", model.means_[:, 0].argsort().argsort()[states])
np.save("score.npy", score)
"""
OURS = "from hmmd import HMM", "HMM({})"
THEIRS = (
    "from hmmlearn.hmm import GaussianHMM",
    "GaussianHMM({}, 'full', n_iter=100, random_state=1, implementation='scaling')",
)


def time_scripts(name: str, problem: Problem, program: Path) -> tuple[str, float, float]:
    """The name with how the results compare, and the least seconds of the script with the client and with hmmlearn."""
    environment = os.environ | {"PYTHONPATH": str(SOURCE), "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
    seconds, paths, scores = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "X.npy"), problem.data)
        np.save(Path(folder, "lengths.npy"), problem.lengths)
        for imports, constructor in (OURS, THEIRS):
            text = SCRIPT.format(imports=imports, constructor=constructor.format(problem.shape.states))
            times: list[float] = []
            while len(times) < MAX_REPEATS and sum(times) < REPEAT_SECONDS:
                began = time.perf_counter()
                subprocess.run([sys.executable, "-Wignore", "-c", text], cwd=folder, env=environment, check=True)
                times.append(time.perf_counter() - began)
            seconds.append(min(times))
            paths.append(np.load(Path(folder, "path.npy")))
            scores.append(float(np.load(Path(folder, "score.npy"))))
    if scores[0] < scores[1] - 0.1:
        sys.exit(f"{name}: hmmd reached {scores[0]}, and hmmlearn {scores[1]}")
    outcome = f"log-likelihood {scores[0] - scores[1]:+.1f}, paths agree at {np.mean(paths[0] == paths[1]):.1%}"
    return f"{name} ({outcome})", seconds[0], seconds[1]


def paired_calls(problem: Problem, address: str) -> Iterator[tuple[str, Callable[[], object], Callable[[], object]]]:
    """The name of each call, and that call on the same model by the client and by hmmlearn."""
    sys.path.insert(0, str(SOURCE))
    model = problem.params() | {"emission_type": problem.shape.emission_type}
    ours, theirs = importlib.import_module("hmmd").HMM.from_model(model, address), problem.peer()
    for name in ("score", "predict", "predict_proba"):
        our_call, their_call = (partial(getattr(each, name), problem.data) for each in (ours, theirs))
        if not np.allclose(our_call(), their_call(), rtol=1e-7, atol=1e-7):
            sys.exit(f"{name}, {problem.shape}: the answers differ")
        yield name, our_call, their_call
    rows = min(problem.shape.rows, 10_000)  # hmmlearn draws them one by one
    yield f"sample of {rows}", partial(ours.sample, rows), partial(theirs.sample, rows)
