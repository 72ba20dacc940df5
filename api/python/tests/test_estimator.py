import json
import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest
from conftest import KEY, run_python
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hmmd


def test_any_field_passes_through(rows):
    means = np.array([[12.0, 85], [0, 100]])
    start = {"emission": {"covariance_type": "spherical", "means": means, "covariances": np.ones(2)}}
    model = hmmd.HMM(np.int64(2), covariance_type="spherical", initial_params=start, fixed=["emission.means"])
    assert np.array_equal(model.fit(rows).means_, means)
    assert hmmd.HMM(state_range=range(1, 4), include=["uncertainty"]).fit(rows).result_["uncertainty"]["confidence"]
    with pytest.raises(hmmd.Error, match="n_iter") as refusal:
        hmmd.HMM(2, n_iter=5).fit(rows)
    error = pickle.loads(pickle.dumps(refusal.value))
    assert (error.code, error.status) == ("unknown_field", 422)


def test_warnings_point_at_the_caller(rows):
    with pytest.warns(hmmd.ServiceWarning) as caught:
        hmmd.HMM(4, max_iterations=1).fit(rows)
    assert ("not_converged", __file__) in [(warning.message.code, warning.filename) for warning in caught]


def test_attributes_that_do_not_apply_are_absent(rows):
    with pytest.raises(hmmd.NotFittedError):
        hmmd.HMM(2).predict(rows)
    model = hmmd.HMM(2).fit(rows)
    assert not hasattr(hmmd.HMM(2), "means_") and not hasattr(model, "lambdas_")
    with pytest.raises(ValueError, match="read-only"):
        model.transmat_[0, 0] = 1


def test_scikit_learn_takes_it(service, rows, path):
    model = hmmd.HMM(1, client=hmmd.Client(service, KEY), stickiness=2).fit(rows)
    model.seed = 4
    copy = clone(model)
    assert copy.seed == 4
    assert copy.get_params() == model.get_params() and not hasattr(copy, "model_")
    grid = {"n_hidden_states": [1, 2], "covariance_type": ["diagonal"]}
    assert GridSearchCV(model, grid, cv=TimeSeriesSplit(2)).fit(rows).best_params_["n_hidden_states"] == 2
    assert np.array_equal(make_pipeline(StandardScaler(), hmmd.HMM(2)).fit(rows).predict(rows), path)


def test_a_pickle_and_a_file_work_in_a_new_process(rows, tmp_path):
    model = hmmd.HMM(2).fit(rows)
    (tmp_path / "pickle").write_bytes(pickle.dumps((model, rows)))
    model.save(tmp_path / "model.json")
    script = """
        import pickle
        model, rows = pickle.load(open("pickle", "rb"))
        loaded = hmmd.HMM.load("model.json")
        print(model.score(rows), loaded.score(rows), model.result_["bic"], loaded.summary().splitlines()[0])
    """
    want = f"{model.score(rows)} {model.score(rows)} {model.result_['bic']} gaussian model with 2 states\n"
    assert run_python(script, cwd=tmp_path) == want


def test_a_stored_model_opens_by_id_or_name(service, rows):
    client, name = hmmd.Client(service, KEY), "río/50% a?b"
    first, second = (hmmd.HMM(count, name=name, tags=["x"], client=client).fit(rows) for count in (1, 2))
    opened = hmmd.HMM.open(name, client)
    assert (opened.model_, opened.result_["bic"]) == (second.model_, second.result_["bic"])
    assert hmmd.HMM.open(first.model_id_, client).n_hidden_states == 1
    assert [model["version"] for model in client.models(name=name)] == [2, 1]
    client.request("DELETE", f"/models/{second.model_id_}")
    assert opened.score(rows) == pytest.approx(second.result_["log_likelihood"])
    assert client.request("GET", f"/models/{opened.model_id_}")["expires_at"]
    with pytest.raises(hmmd.Error, match="not_found"):
        hmmd.HMM.open("no such name", client)


def test_a_refit_is_aligned(rows, path):
    previous = hmmd.HMM(2).fit(rows, labels=1 - path)
    assert np.array_equal(hmmd.HMM(2, align_to=previous.model_id_).fit(rows[:150]).predict(rows), 1 - path)


def test_models_are_compared(frame):
    models = [hmmd.HMM(count).fit(frame) for count in (1, 2)]
    reply = hmmd.compare(models, frame[["level", "flow"]], [100, 100])
    assert [sequence["best"] for sequence in reply["sequences"]] == [1, 1]
    assert models[1].bic(frame) == pytest.approx(models[1].result_["bic"])


def test_an_outlier_has_the_least_tail_probability(frame):
    model = hmmd.HMM(2).fit(frame)
    frame.iloc[50] = [6, 92]
    assert model.tail_probabilities(frame).idxmin() == frame.index[50]
    assert model.filter(frame, include=["tail_probabilities"]).iloc[:, 2].idxmin() == frame.index[50]


def test_each_group_gets_its_own_model(frame):
    parts = {7: frame, 3: frame * 2, 5: frame[:3] * np.nan}
    table = pd.concat([part.assign(site=site) for site, part in parts.items()]).sort_index(kind="stable")
    with pytest.warns(hmmd.ServiceWarning) as caught:
        models = hmmd.HMM(2, name="sites").fit_groups(table, "site")
    assert any("group 5 is left out" in str(warning.message) for warning in caught)
    assert list(models) == [7, 3]
    assert models[3].means_ == pytest.approx(hmmd.HMM(2).fit(parts[3]).means_)
    assert hmmd.HMM.open("sites.3").model_ == models[3].model_


def test_groups_have_their_own_covariates_and_labels(frame, path):
    frame = frame.assign(rain=np.sin(np.arange(200.0) ** 2), known=1 - path, site=["a", "b"] * 100)
    template, given = hmmd.HMM(2, emission_covariates=["rain"]), {"covariates": ["rain"], "labels": "known"}
    grouped = template.fit_groups(frame, "site", **given)["b"]
    assert grouped.model_ == template.fit(frame[1::2].drop(columns="site"), **given).model_


def test_the_command_line_and_the_client_share_files(frame, tmp_path):
    frame.to_csv(tmp_path / "data.csv")
    model = hmmd.HMM(2).fit(frame)
    model.save(tmp_path / "ours.json")
    reply = subprocess.check_output(["hmmd", "score", "ours.json", "data.csv", "--json"], cwd=tmp_path)
    assert json.loads(reply)["log_likelihood"] == model.score(frame)
    subprocess.run(["hmmd", "fit", "data.csv", "--states", "2", "--save", "theirs.json"], cwd=tmp_path, check=True)
    assert hmmd.HMM.load(tmp_path / "theirs.json").score(frame.reset_index()) == pytest.approx(model.score(frame))


def test_chunks_continue(rows):
    model = hmmd.HMM(2, start="long_run").fit(rows)
    continuation = model.request("filter", rows[:90])["sequences"][0]["continuation"]
    assert model.filter(rows[90:], continuation=continuation) == pytest.approx(model.filter(rows)[90:])


def test_samples_follow_their_seed(rows):
    model = hmmd.HMM(2).fit(rows)
    for make in (int, np.random.default_rng, np.random.RandomState):
        assert np.array_equal(model.sample(5, make(1))[0], model.sample(5, make(1))[0])
    assert not np.array_equal(model.sample(5)[0], model.sample(5)[0])


def test_impossible_data_scores_minus_infinity():
    emission = {"symbols": ["a", "b"], "probabilities": np.array([[1.0, 0]])}
    model = hmmd.HMM.from_model({"emission_type": "discrete", "start": [1], "transition": [[1]], "emission": emission})
    assert (model.score("aa"), model.score("ab")) == (0, -np.inf)
