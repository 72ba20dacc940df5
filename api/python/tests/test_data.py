import json
import urllib.request

import numpy as np
import pandas as pd
import pytest
from conftest import KEY, ROOT

import hmmd


def test_every_form_of_an_array_scores_as_json_does(rows):
    rows = rows.round()
    model = hmmd.HMM(2).fit(rows)
    want = model.request("score", observations=rows.tolist())["log_likelihood"]
    wide = np.hstack([rows, rows])
    for X in [
        rows.tolist(),
        np.asfortranarray(rows),
        wide[:, :2],
        rows[::-1].copy()[::-1],
        *(rows.astype(dtype) for dtype in (">f8", "f4", "i2", np.longdouble, object)),
        pd.DataFrame(rows).astype({0: "Int64", 1: "category"}),
    ]:
        assert model.score(X) == want


def test_every_mark_of_a_missing_cell_is_missing(rows):
    values = rows[:, 0].round()
    model = hmmd.HMM(2).fit(values)
    gaps = np.arange(len(values)) % 7 == 0
    listed = [None if gap else value for gap, value in zip(gaps, values, strict=True)]
    want = model.request("score", observations=listed)["log_likelihood"]
    series = pd.Series(listed)
    for X in [
        listed,
        series,
        series.astype("Int64"),
        series.astype("Float64").astype(object).to_numpy(),
        series.astype("category"),
        np.ma.array(values.astype(int), mask=gaps),
    ]:
        assert model.score(X) == want


def test_every_form_of_text_fits_the_same_model(path):
    words = [["sun", "NA", "a,b"][state + i % 3 // 2] if i % 9 else None for i, state in enumerate(path)]
    request = {"emission_type": "discrete", "n_hidden_states": 2, "observations": words}
    want = hmmd.Client().fit(request)["result"]["model"]
    with_nan = [np.nan if word is None else word for word in words]
    unused = pd.CategoricalDtype(["rare", "sun", "a,b", "NA"])
    for X in [words, with_nan, *(pd.Series(words, dtype=dtype) for dtype in (object, "string", unused))]:
        assert hmmd.HMM(2, "discrete").fit(X).model_ == want
    model = hmmd.HMM(2, "discrete").fit("ACGT" * 9)
    assert model.score(np.array(list("GTA"))) == model.score(np.array([b"G", b"T", b"A"])) == model.score("GTA")


def test_pandas_comes_back_with_its_index(frame, path):
    model = hmmd.HMM(2, state_names=["low", "high"]).fit(frame)
    pd.testing.assert_series_equal(model.predict(frame), pd.Series(path, frame.index, np.int32, "state"))
    for table in (model.predict_proba(frame), model.filter(frame)):
        assert table.index.equals(frame.index)
        assert list(table.idxmax(axis=1)) == [["low", "high"][state] for state in path]
    assert type(model.predict(frame.to_numpy())) is np.ndarray
    drawn, states = model.sample(300, 1)
    assert list(drawn.columns) == ["flow", "level"]
    assert model.predict(drawn).equals(states)
    assert hmmd.HMM(2).fit(frame["flow"]).sample(3)[0].name == "flow"


def test_columns_are_matched_by_name(frame):
    for table in (frame, frame.set_axis([0, 1], axis=1)):
        model = hmmd.HMM(2).fit(table)
        assert model.score(table.iloc[:, ::-1].assign(note="text")) == model.score(table)
        with pytest.raises(ValueError, match="one column"):
            model.score(table.iloc[:, :1])
    with pytest.raises(hmmd.Error, match="twice"):
        hmmd.HMM(2).fit(frame.set_axis(["a", "a"], axis=1))


def test_a_model_of_a_dataframe_reads_its_csv(service, frame, path):
    frame["sky"] = pd.Categorical(np.where(path + np.arange(200) % 2, "rain", "sun"))
    frame["open"] = frame["shut"] = pd.array([None if i % 11 == 0 else i % 3 == 0 for i in range(200)], "boolean")
    families = ["gaussian", "gaussian", "discrete", "discrete", "bernoulli"]
    model = hmmd.HMM(2, "mixed", column_types=families, client=hmmd.Client(service, KEY)).fit(frame)
    headers = {"Content-Type": "text/csv", "Authorization": f"Bearer {KEY}"}
    request = urllib.request.Request(
        f"{service}/models/{model.model_id_}/score", frame.iloc[:, ::-1].to_csv().encode(), headers
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        assert json.load(reply)["log_likelihood"] == model.score(frame)
    assert set(model.sample(100, 0)[0]["sky"]) == {"rain", "sun"}
    forecast = model.forecast(frame, 2)
    assert list(forecast.column_probabilities["sky"].columns) == ["rain", "sun"]
    assert list(forecast.quantiles[0.5].iloc[0].isna()) == [False, False, True, True, False]
    assert "P(rain)" in model.summary()


def test_lengths_and_labels_may_be_longer_than_a_url():
    states = np.arange(1_200_000) // 2 % 2
    X, lengths = states * 9.0 + np.arange(len(states)) % 3, np.full(600_000, 2)
    model = hmmd.HMM(2).fit(X[:4000], lengths[:2000], labels=1 - states[:4000])
    assert np.array_equal(model.predict(X, lengths), 1 - states)
    with pytest.raises(hmmd.Error, match="add up to 4"):
        model.score(X[:5], [2, 2])


def test_covariates_and_labels_in_every_form(frame, path):
    frame["rain"] = np.random.default_rng(2).normal(size=200)
    frame["season"] = np.where(np.arange(200) % 3, "wet", "dry")
    frame["flow"] += 2 * frame["rain"]
    frame["known"] = [["b", "a"][state] if i % 10 == 0 else None for i, state in enumerate(path)]
    data, covariates = frame[["flow", "level"]], frame[["rain", "season"]]
    fields = {"n_hidden_states": 2, "emission_covariates": ["rain", "season"]}
    model = hmmd.HMM(**fields).fit(frame, [120, 80], covariates=["rain", "season"], labels="known")
    assert model.states_ == ["a", "b"]
    assert list(model.predict(frame, [120, 80])) == list(1 - path)
    assert model.model_["emission_covariates"]["slopes"][0][0][0] == pytest.approx(2, abs=0.3)
    apart = hmmd.HMM(**fields).fit(data, [120, 80], covariates=covariates, labels=frame["known"])
    assert apart.model_ == model.model_
    assert model.score(data.to_numpy(), covariates=covariates.to_dict("list")) == model.score(frame)
    ahead = model.forecast(frame, 2, future_covariates={"rain": np.array([0, 50]), "season": ["dry", "wet"]})
    assert ahead.means["flow"].diff().iloc[1] == pytest.approx(100, abs=15)
    with pytest.raises(ValueError, match="different indexes"):
        model.score(data, covariates=covariates[::-1])
    with pytest.raises(ValueError, match="'flow' is both"):
        hmmd.HMM(2, emission_covariates=["flow"]).fit(data, covariates=data[["flow"]].shift())
    assert hmmd.HMM(2).fit(data, labels=(data["flow"] > 6).astype(int)).means_.shape == (2, 2)


def test_held_out_columns_are_matched_by_name(frame):
    frame.iloc[190, 0] = np.nan
    want = hmmd.HMM(2, validation_observations=frame[150:].to_numpy()).fit(frame[:150]).result_["validation"]
    backwards = frame[150:][["level", "flow"]]
    for fields in ({"validation_observations": backwards}, {"validation_sequences": [backwards]}):
        assert hmmd.HMM(2, **fields).fit(frame[:150]).result_["validation"] == want


def test_a_track_gives_steps_and_turns():
    track = pd.read_csv(ROOT / "examples" / "track.csv", usecols=["longitude", "latitude"], nrows=100)
    model = hmmd.HMM(1, "mixed", column_types=["gamma", "von_mises"], transform="movement_lon_lat").fit(track)
    assert list(model.sample(2)[0]) == list(model.forecast(track, 1).means) == ["step", "turn"]


def test_a_transform_is_applied_to_later_data(frame):
    model = hmmd.HMM(2, transform="log_return").fit(frame["level"])
    assert model.score(frame["level"]) == pytest.approx(model.result_["log_likelihood"])


def test_a_forecast_continues_a_regular_index(frame):
    model = hmmd.HMM(2).fit(frame)
    steps = pd.RangeIndex(1, 4, name="step")
    for whole in [
        pd.bdate_range("2024-01-01", periods=203, name="day"),
        pd.DatetimeIndex(list(pd.date_range("2000-01-31", periods=203, freq="ME"))),
        pd.date_range("2024-03-22 18:00", periods=203, freq="h", tz="Europe/London"),
        pd.period_range("1990Q1", periods=203, freq="Q"),
        pd.Index(range(1800, 2206, 2)),
    ]:
        assert list(model.forecast(frame.set_axis(whole[:200]), 3).means.index) == list(whole[200:])
    assert model.forecast(frame.drop(frame.index[7]), 3).means.index.equals(steps)
    several = model.forecast(frame, 1, [20, 180]).state_probabilities
    assert several.index[0] == (0, frame.index[20])
    assert list(several.idxmax(axis=1)) == [0, 1]
    want = model.request("forecast", frame, horizon=3, quantiles=[0.1, 0.9])["sequences"][0]["steps"][2]
    got = model.forecast(frame.to_numpy(), 3, quantiles=[0.1, 0.9])
    assert [got.quantiles[0.9][2, 0], got.variances[2, 1]] == [want["quantiles"][0][1], want["variances"][1]]


def test_rows_that_go_back_in_time_draw_a_warning(frame, recwarn):
    model = hmmd.HMM(2).fit(frame)
    recwarn.clear()
    model.predict(pd.concat([frame, frame]), [200, 200])
    assert not recwarn
    with pytest.warns(hmmd.ServiceWarning, match="rows_out_of_order"):
        model.predict(frame[::-1])


def test_bad_data_is_refused_by_name(frame):
    for X, want in [
        (frame.reset_index(), "'day' holds times"),
        (frame.assign(note="text"), '"note" holds text'),
        (np.zeros((2, 2, 2)), "3 dimensions"),
        ([[1, 2], [3]], "lengths"),
        ([1, np.inf, 2], "row 1"),
        (np.zeros(0), "empty"),
        (frame[[]], "no column"),
    ]:
        with pytest.raises((ValueError, hmmd.Error), match=want):
            hmmd.HMM(2).fit(X)
