"""Writes peer_scores.json: random mixtures and tied covariances, each with hmmlearn's score of the same few rows."""

import json
from pathlib import Path
from typing import Any

import hmmlearn
import numpy as np
from hmmlearn import hmm

STATES, COMPONENTS, COLUMNS = 2, 3, 2
random = np.random.default_rng(0)
rows = random.normal(0, 2, (20, COLUMNS)).round(2)


def covariances(form: str, *leading: int) -> Any:
    if form in ("full", "tied"):
        roots = random.normal(size=(*leading, COLUMNS, COLUMNS))
        return (roots @ roots.swapaxes(-1, -2) + np.eye(COLUMNS)).round(2)
    return random.uniform(0.5, 3, (*leading, COLUMNS) if form == "diagonal" else leading).round(2)


def case(form: str, *, mixture: bool) -> dict[str, Any]:
    leading = (STATES, COMPONENTS) if mixture else (STATES,)
    means = random.normal(0, 2, (*leading, COLUMNS)).round(2)
    spread = covariances(form, *(leading[:-1] if form == "tied" else leading))
    emission = {"covariance_type": form, "means": means.tolist(), "covariances": spread.tolist()}
    peer = (hmm.GMMHMM if mixture else hmm.GaussianHMM)(STATES, covariance_type=form.replace("diagonal", "diag"))
    if mixture:
        peer.n_mix, peer.weights_ = COMPONENTS, np.array([[0.2, 0.3, 0.5], [0.6, 0.1, 0.3]])
        emission |= {"n_components": COMPONENTS, "weights": peer.weights_.tolist()}
    start, transition = [0.3, 0.7], [[0.9, 0.1], [0.25, 0.75]]
    peer.startprob_, peer.transmat_, peer.means_, peer.covars_ = np.array(start), np.array(transition), means, spread
    model = {"emission_type": "gaussian", "start": start, "transition": transition, "emission": emission}
    return {"model": model, "score": peer.score(rows), "path": peer.decode(rows)[0]}


cases = [case(form, mixture=True) for form in ("full", "diagonal", "spherical", "tied")] + [case("tied", mixture=False)]
head = f'{{"hmmlearn": "{hmmlearn.__version__}", "observations": {rows.tolist()}, "cases": [\n'
Path(__file__).with_suffix(".json").write_text(head + ",\n".join(map(json.dumps, cases)) + "\n]}\n")
