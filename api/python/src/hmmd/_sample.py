"""A sample's seed, and its array as observations and states."""

import secrets
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._data import Rows, modelled_columns
from ._wire import JSON

SEED_BYTES = 6  # so that a seed is exact as any program's JSON number


def seed_of(random_state: int | np.random.Generator | np.random.RandomState | None) -> int:
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int.from_bytes(secrets.token_bytes(SEED_BYTES) if random_state is None else random_state.bytes(SEED_BYTES))


def read_sample(array: NDArray[Any], model: JSON, pandas_dimensions: int | None) -> tuple[Rows, Rows]:
    """The observations are an array of rows, or else a Series or a DataFrame, as they have one dimension or two."""
    *cells, states = array.T
    emission = model["emission"]
    alphabets = [column.get("symbols") for column in emission.get("columns", [emission] * len(cells))]
    columns = [_values(column, symbols) for column, symbols in zip(cells, alphabets, strict=True)]
    if pandas_dimensions is None:
        return np.stack(columns, axis=1), states.astype(np.int32)
    import pandas

    names = modelled_columns(model)
    path = pandas.Series(states.astype(np.int32), name="state")
    if names is None or pandas_dimensions == 1:
        return pandas.Series(columns[0], name=names[0] if names else None), path
    return pandas.DataFrame(dict(zip(names, columns, strict=True))), path


def _values(cells: NDArray[Any], symbols: list[str | int] | None) -> NDArray[Any]:
    """Symbols in place of their positions, and counts as integers."""
    if symbols is not None:
        return np.array(symbols, object if isinstance(symbols[0], str) else np.int64)[cells.astype(np.intp)]
    with np.errstate(invalid="ignore"):
        integers = cells.astype(np.int64)
    return integers if np.array_equal(integers, cells) else cells
