"""The tests run against an installed package, with hmmd on the PATH. `make python` arranges both."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[3]
KEY = "a-key-that-only-the-tests-know"

# A fit that goes on for minutes.
ENDLESS = {"convergence_tol": 0, "max_iterations": 100_000, "n_restarts": 1000}


@pytest.fixture(scope="session")
def service():
    """The address of a service that wants KEY."""
    environment = {"PATH": os.environ["PATH"], "HMMD_API_KEYS": f"tests:{KEY}"}
    command = ["hmmd", "--attached", "--listen=127.0.0.1:0", "--data-dir=", "--log-level=error", "--grace=100ms"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True) as hmmd:
        yield "http://" + hmmd.stdout.readline().strip()


@pytest.fixture
def path():
    return np.arange(200) // 20 % 2


@pytest.fixture
def rows(path):
    """Two columns in which the states are far apart."""
    return np.random.default_rng(0).normal(path[:, None] * [12, -15] + [0, 100])


@pytest.fixture
def frame(rows):
    return pd.DataFrame(rows, pd.bdate_range("2024-01-01", periods=len(rows), name="day"), ["flow", "level"])


def start_python(script, *arguments, **options):
    """Starts a script that has hmmd, and np and X for data."""
    script = "import sys, hmmd, numpy as np\nX = np.arange(200.0) // 20 % 2 * 9 + np.sin(np.arange(200) ** 2)\n" + (
        textwrap.dedent(script)
    )
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def run_python(script, *arguments, **options):
    with start_python(script, *arguments, **options) as process:
        output, _ = process.communicate(timeout=120)
    assert process.returncode == 0
    return output
