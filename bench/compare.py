"""Times hmmd, through HTTP, beside hmmlearn's scaling mode, and checks that both give the same answers.

Run it from the repository's root. hmmd's times include the network and parsing. hmmlearn runs in this
process, and parses and prints only in the JSON rows of `infer`. Each time is the least of its repeats.
"""

import argparse
import contextlib
import http.client
import io
import json
import logging
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import hmmlearn
import numpy as np

from problems import Problem, Shape
from python_client import paired_calls, time_scripts

UPDATES = 100
PEER_STARTS = 10

T = TypeVar("T")


@dataclass
class Timing:
    name: str
    ours: float
    theirs: float


@dataclass
class Service:
    address: str
    program: Path

    def post(self, path: str, body: bytes, media_type: str = "application/json") -> bytes:
        with contextlib.closing(http.client.HTTPConnection(self.address)) as connection:
            connection.request("POST", path, body, {"Content-Type": media_type})
            reply = connection.getresponse()
            text = reply.read()
        if reply.status not in (200, 201):
            sys.exit(f"{path} answered {reply.status}: {text[:300]!r}")
        return text

    def time_fit(self, request: dict[str, Any]) -> tuple[float, float]:
        """The seconds that a fit takes, and its log-likelihood."""
        seconds, reply = least(partial(self.post, "/fit?wait=3600", json.dumps(request).encode()))
        return seconds, json.loads(reply)["result"]["log_likelihood"]


@contextlib.contextmanager
def serve(kernel: str | None) -> Iterator[tuple[Service, str]]:
    """Builds and starts hmmd on loopback, and yields it with the name of its kernel."""
    with tempfile.TemporaryDirectory() as folder:
        program, log = Path(folder, "hmmd"), Path(folder, "log")
        subprocess.run(["go", "build", "-o", program, "./cmd/hmmd"], check=True)
        flags = ["--listen=127.0.0.1:0", f"--data-dir={folder}"] + ([f"--kernel={kernel}"] if kernel else [])
        with log.open("w") as output, subprocess.Popen([program, *flags], stderr=output) as process:
            try:
                while process.poll() is None and "\n" not in log.read_text():
                    time.sleep(0.01)
                if not (text := log.read_text()).startswith("{"):
                    sys.exit(text)
                first = json.loads(text.splitlines()[0])
                yield Service(first["address"], program), first["kernel"]
            finally:
                process.kill()


def least(run: Callable[[], T]) -> tuple[float, T]:
    """The least time of up to five runs, but no more once a second is spent, and the last result."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        began = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - began)
    return min(times), result


def check_equal(name: str, ours: float, theirs: float, tolerance: float = 1e-7) -> None:
    if not math.isclose(ours, theirs, rel_tol=tolerance):
        sys.exit(f"{name}: hmmd gives {ours}, and hmmlearn {theirs}")


def time_updates(service: Service, problem: Problem, updates: int, tolerance: float = 1e-7) -> Timing:
    textbook = {"max_iterations": updates, "convergence_tol": 0, "accelerate": False}
    ours, reached = service.time_fit(problem.fit_request() | textbook | {"initial_params": problem.params()})
    theirs, peer = least(partial(problem.update_peer, updates))
    check_equal(str(problem.shape), reached, peer.score(problem.data, problem.lengths), tolerance)
    return Timing(str(problem.shape), ours, theirs)


def em(service: Service, random: np.random.Generator) -> Iterator[Timing]:
    """The same 100 textbook updates, from the same start."""
    for shape in [
        Shape("diagonal", 2, 1, 100_000),
        Shape("diagonal", 4, 1, 50_000),
        Shape("diagonal", 32, 1, 8_000),
        Shape("diagonal", 6, 10, 20_000),
        Shape("full", 4, 3, 30_000),
        Shape("full", 5, 10, 10_000),
        Shape("diagonal", 4, 1, 20_000, sequences=250),
        Shape("poisson", 4, 1, 40_000),
        Shape("discrete", 3, 4, 80_000),
        Shape("discrete", 8, 50, 40_000),
    ]:
        yield time_updates(service, Problem(shape, random), UPDATES)


def mixtures(service: Service, random: np.random.Generator) -> Iterator[Timing]:
    """The same 100 updates of tied covariances and of mixtures, from the same start."""
    for shape in [
        Shape("tied", 3, 2, 1_000),
        Shape("tied", 4, 5, 20_000),
        Shape("diagonal", 2, 1, 1_000, components=2),
        Shape("diagonal", 4, 4, 10_000, components=3),
        Shape("full", 3, 3, 10_000, components=2),
        Shape("tied", 3, 3, 10_000, components=3),
    ]:
        # GMMHMM centres a covariance on the means from before the update, so its path differs a little.
        yield time_updates(service, Problem(shape, random), UPDATES, 1e-5 if shape.components > 1 else 1e-7)


def fit(service: Service, random: np.random.Generator) -> Iterator[Timing]:
    """A default fit, which must be as good as the best of ten starts of hmmlearn."""
    for shape in [
        Shape("poisson", 3, 1, 150),
        Shape("full", 2, 1, 300),
        Shape("full", 3, 3, 2_000),
        Shape("diagonal", 4, 1, 10_000),
        Shape("discrete", 2, 4, 20_000),
    ]:
        yield time_search(service, Problem(shape, random), str(shape))


def time_search(service: Service, problem: Problem, name: str) -> Timing:
    ours, reached = service.time_fit(problem.fit_request())
    theirs, best = least(partial(problem.search_peer, PEER_STARTS))
    if reached < best - 0.1:
        sys.exit(f"{name}: hmmd reached {reached}, and hmmlearn {best}")
    return Timing(f"{name} (log-likelihood {reached - best:+.1f})", ours, theirs)


def real(service: Service, random: np.random.Generator) -> Iterator[Timing]:
    """The same, for the real data in the examples."""
    flows = np.array(json.loads(Path("examples/nile.json").read_text())["observations"], float)
    rates = np.genfromtxt("examples/fedfunds.csv", delimiter=",", names=True)["rate"]
    bases = np.unique(list(json.loads(Path("examples/lambda.json").read_text())["observations"]), return_inverse=True)[
        1
    ]
    for name, shape, data in [
        ("the Nile", Shape("full", 2, 1, len(flows)), flows),
        ("the federal funds rate", Shape("full", 3, 1, len(rates)), rates),
        ("the lambda genome", Shape("discrete", 2, 4, len(bases)), bases),
    ]:
        problem = Problem(shape, random)
        problem.data = data[:, None]
        yield time_search(service, problem, f"{name}, K={shape.states}")


def select(service: Service, random: np.random.Generator) -> Iterator[Timing]:
    """A choice among 1 to 8 states, which must be the true count. hmmlearn's time is ten times that of one start for each."""
    counts = range(1, 9)
    for shape in [Shape("diagonal", 3, 1, 15_000), Shape("full", 2, 2, 10_000), Shape("poisson", 4, 1, 25_000)]:
        problem = Problem(shape, random)
        body = json.dumps(problem.fit_request() | {"state_range": list(counts)}).encode()
        ours, reply = least(partial(service.post, "/fit?wait=3600", body))
        if (chosen := json.loads(reply)["result"]["n_hidden_states"]) != shape.states:
            sys.exit(f"{shape}: hmmd chose {chosen} states")
        began = time.perf_counter()
        for count in counts:
            problem.shape = replace(shape, states=count)
            problem.search_peer(1)
        yield Timing(str(shape), ours, PEER_STARTS * (time.perf_counter() - began))


def ask_peer(peer: Any, verb: str, data: Any) -> float:
    """The log-likelihood or the best path's log-probability, of an array or of JSON text."""
    as_text = isinstance(data, bytes)
    if as_text:
        data = np.array(json.loads(data)["observations"])
    data = data.reshape(len(data), -1)
    if verb == "score":
        return float(peer.score(data))
    value, path = peer.decode(data)
    if as_text:
        json.dumps(path.tolist())
    return float(value)


def infer(service: Service, random: np.random.Generator) -> Iterator[Timing]:
    """Scoring and Viterbi decoding."""
    for shape in [Shape("diagonal", 3, 1, 1_000_000), Shape("full", 6, 5, 150_000), Shape("discrete", 12, 30, 400_000)]:
        problem, file = Problem(shape, random), io.BytesIO()
        model = problem.params() | {"emission_type": shape.emission_type}
        path = "/models/" + json.loads(service.post("/models", json.dumps(model).encode()))["id"]
        text = json.dumps({"observations": problem.sequences()[0]}).encode()
        np.save(file, problem.data)
        for verb, member in [("score", "log_likelihood"), ("decode", "log_probability")]:
            for form, media_type, body, data in [
                ("JSON", "application/json", text, text),
                (".npy", "application/x-npy", file.getvalue(), problem.data),
            ]:
                name = f"{verb}, {form}, {shape}"
                ours, reply = least(partial(service.post, f"{path}/{verb}", body, media_type))
                theirs, value = least(partial(ask_peer, problem.peer(), verb, data))
                check_equal(name, json.loads(reply)["sequences"][0][member], value)
                yield Timing(name, ours, theirs)


def script(service: Service, random: np.random.Generator) -> Iterator[Timing]:
    """A whole script that loads, fits, decodes and scores, with Python's start, its imports and the private server's start."""
    nile = Problem(Shape("full", 2, 1, 100), random)
    nile.data = np.loadtxt("examples/nile.csv", delimiter=",", skiprows=1)[:, 1:]
    yield Timing(*time_scripts("the Nile, K=2, T=100", nile, service.program))
    for shape in [Shape("full", 3, 2, 10_000), Shape("full", 3, 2, 1_000_000, sequences=1000)]:
        yield Timing(*time_scripts(str(shape), Problem(shape, random), service.program))


def client(service: Service, random: np.random.Generator) -> Iterator[Timing]:
    """Each call of the Python client, on a server that is running."""
    for shape in [Shape("full", 3, 2, 100), Shape("full", 3, 2, 1_000_000)]:
        for name, ours, theirs in paired_calls(Problem(shape, random), service.address):
            yield Timing(f"{name}, T={shape.rows}", least(ours)[0], least(theirs)[0])


def report(timings: Iterator[Timing]) -> None:
    print("| problem | hmmd, ms | hmmlearn, ms | times faster |\n|---|--:|--:|--:|")
    gains = []
    for timing in timings:
        gains.append(timing.theirs / timing.ours)
        print(f"| {timing.name} | {1e3 * timing.ours:.1f} | {1e3 * timing.theirs:.1f} | {gains[-1]:.1f} |", flush=True)
    print(f"| geometric mean | | | {statistics.geometric_mean(gains):.1f} |\n| worst case | | | {min(gains):.1f} |")


def main() -> None:
    sections = {section.__name__: section for section in (em, mixtures, fit, real, select, infer, script, client)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {list(sections)}; by default all")
    parser.add_argument("--kernel", help="avx512, avx2, neon or go; by default the fastest")
    parser.add_argument("--seed", type=int, default=0, help="of the models and the data")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(sections):
        parser.error(f"there is no section {unknown.pop()}")
    warnings.simplefilter("ignore")
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    with serve(options.kernel) as (service, kernel):
        print(f"hmmd with the {kernel} kernel, on {os.cpu_count()} cores, seed {options.seed}.")
        print(f"hmmlearn {hmmlearn.__version__} in its scaling mode, with NumPy {np.__version__}.")
        for name in options.sections or sections:
            print(f"\n## {name}\n\n{sections[name].__doc__}\n")
            report(sections[name](service, np.random.default_rng(options.seed)))


if __name__ == "__main__":
    main()
