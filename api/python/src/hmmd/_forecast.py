"""A forecast's reply as arrays or DataFrames."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._data import Data, Rows, like_input, modelled_columns
from ._wire import JSON


@dataclass(frozen=True)
class Forecast:
    """Each table has a row for each step ahead, sequence after sequence. What the family lacks is None or empty."""

    state_probabilities: Rows  # steps × states
    means: Rows  # steps × columns
    variances: Rows
    quantiles: dict[float, Rows]  # for each level, steps × columns
    symbol_probabilities: Rows  # steps × symbols, of a discrete or multinomial model
    column_probabilities: dict[Hashable, Rows]  # the same for each column of symbols in a mixed model


def read_forecast(reply: JSON, data: Data, model: JSON, states: Sequence[Hashable]) -> Forecast:
    steps = [step for sequence in reply["sequences"] for step in sequence["steps"]]
    horizon = len(reply["sequences"][0]["steps"])
    index = None if data.index is None else _continue_all(data.index, data.lengths, horizon)
    emission = model["emission"]
    columns = modelled_columns(model) or data.observations.layout.get("columns")

    def table(rows: Any, names: Sequence[Hashable] | None) -> Rows:
        values = np.array(rows, float)
        return like_input(values, index, names or range(values.shape[1]))

    def member(name: str, names: Sequence[Hashable] | None) -> Rows:
        return table([step[name] for step in steps], names) if name in steps[0] else None

    quantiles = {
        level: table([[levels[i] if levels else None for levels in step["quantiles"]] for step in steps], columns)
        for i, level in enumerate(reply.get("quantile_levels", []))
        if "quantiles" in steps[0]
    }
    column_probabilities: dict[Hashable, Rows] = {
        columns[i] if columns else i: table([step["column_probabilities"][i] for step in steps], column["symbols"])
        for i, column in enumerate(emission.get("columns", []))
        if "symbols" in column
    }
    return Forecast(
        member("state_probabilities", states),
        member("means", columns),
        member("variances", columns),
        quantiles,
        member("symbol_probabilities", emission.get("symbols", columns)),
        column_probabilities,
    )


def _continue_all(index: Any, lengths: Sequence[int], horizon: int) -> Any:
    """The labels of the steps ahead. Several sequences get a first level that numbers them."""
    import pandas

    ends = np.cumsum(lengths)
    parts = [_continue(index[end - length : end], horizon) for length, end in zip(lengths, ends, strict=True)]
    if any(part is None for part in parts):
        parts = [pandas.RangeIndex(1, horizon + 1, name="step")] * len(parts)
    if len(parts) == 1:
        return parts[0]
    sequences = np.repeat(np.arange(len(parts)), horizon)
    return pandas.MultiIndex.from_arrays([sequences, parts[0].append(parts[1:])], names=["sequence", parts[0].name])


def _continue(index: Any, horizon: int) -> Any:
    """What follows a regular index, or None."""
    import pandas

    if isinstance(index, pandas.PeriodIndex):
        return pandas.period_range(index[-1] + 1, periods=horizon, name=index.name)
    if index.dtype.kind == "M" and (frequency := index.freq or index.inferred_freq):
        return pandas.date_range(index[-1], periods=horizon + 1, freq=frequency, name=index.name, unit=index.unit)[1:]
    if index.dtype.kind in "iu" and len(strides := np.unique(np.diff(index))) == 1 and strides[0]:
        last, stride = int(index[-1]), int(strides[0])
        return pandas.RangeIndex(last + stride, last + stride * (horizon + 1), stride, name=index.name)
    return None
