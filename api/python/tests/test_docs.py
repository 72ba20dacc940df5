import re
import subprocess
import sys

import numpy as np
import pytest
from conftest import KEY, ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture
def beside_examples(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("beside_examples")
def test_the_page_prints_what_it_shows(service, monkeypatch, capsys):
    monkeypatch.setenv("HMMD_CLIENT_KEY", KEY)
    exec("".join(blocks("python.md", "python")).replace("http://127.0.0.1:8080", service), {})
    assert re.sub(" +\n", "\n", capsys.readouterr().out) == "".join(blocks("python.md", "text"))


@pytest.mark.usefixtures("beside_examples")
def test_the_ported_script_gives_the_path_that_hmmlearn_does():
    (script,) = blocks("hmmlearn.md", "diff")
    lines = script.splitlines()
    assert [line[0] for line in lines if line[:1] in ("+", "-")] == ["-", "+", "-", "+"]
    theirs, ours = {}, {}
    exec("\n".join(line[1:] for line in lines if not line.startswith("+")), theirs)
    exec("\n".join(line[1:] for line in lines if not line.startswith("-")), ours)
    our_number = theirs["model"].means_.ravel().argsort().argsort()
    for name in ("states", "later_states"):
        assert len(set(ours[name])) == 2
        assert np.array_equal(ours[name], our_number[theirs[name]])


def test_the_example():
    output = subprocess.check_output([sys.executable, ROOT / "examples" / "nile.py"], text=True)
    assert output == "1871 to 1898: state 1\n1899 to 1970: state 0\n"
