"""From arrays, lists and pandas objects to the service's observations, and back."""

import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import warn
from ._wire import JSON, Observations

# An entry for each row: an array or a list, or a Series or DataFrame. A result is pandas' if the input was.
Rows: TypeAlias = Any


def is_pandas(value: object, *kinds: str) -> bool:
    """It never imports pandas: a caller who has its objects has done so."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and any(isinstance(value, getattr(pandas, kind)) for kind in kinds)


@dataclass
class Data:
    """What a call was given, in the service's terms."""

    observations: Observations
    fields: JSON = field(default_factory=dict)  # the covariates and labels
    index: Any = None  # pandas', or None

    @property
    def lengths(self) -> list[int]:
        return list(self.observations.layout.get("lengths", [len(self.observations.array)]))

    def split_lists(self) -> None:
        """Gives the labels and each covariate a list for each sequence, as a fit to each group needs."""
        bounds = list(pairwise(accumulate(self.lengths, initial=0)))

        def split(cells: list[Any]) -> list[list[Any]]:
            return [cells[start:end] for start, end in bounds]

        if "labels" in self.fields:
            self.fields["labels"] = split(self.fields["labels"])
        if "covariates" in self.fields:
            self.fields["covariates"] = {name: split(cells) for name, cells in self.fields["covariates"].items()}


@dataclass(frozen=True)
class Schema:
    """What a model, or a request to fit one, says of its data."""

    families: Sequence[str]  # one for each column, or one for all
    columns: Sequence[str] | None = None
    covariates: Sequence[str] = ()
    group: str | None = None

    @classmethod
    def of_request(cls, request: Mapping[str, Any]) -> "Schema":
        column_types = request.get("column_types")
        return cls([request.get("emission_type", "")] if column_types is None else list(column_types))

    @classmethod
    def of_model(cls, model: JSON) -> "Schema":
        families = [column["emission_type"] for column in model["emission"].get("columns", [model])]
        regressions = [model.get(part, {}) for part in ("transition_covariates", "emission_covariates")]
        covariates = [variable["name"] for part in regressions for variable in part.get("variables", [])]
        remembered = model.get("input", {})
        return cls(families, remembered.get("columns"), covariates, remembered.get("group"))

    def is_discrete(self, column: int) -> bool:
        return bool(self.families) and self.families[min(column, len(self.families) - 1)] == "discrete"


def read(X: Rows, lengths: ArrayLike | None, schema: Schema, covariates: Any = None, labels: Any = None) -> Data:
    index = X.index if is_pandas(X, "Series", "DataFrame") else None
    if is_pandas(X, "DataFrame"):
        if lengths is None and schema.group in X.columns and X[schema.group].nunique() > 1:
            raise ValueError(f"the model splits rows by the column {schema.group!r}: sort by it, and give lengths")
        X, covariates, labels = _split_frame(X, schema, covariates, labels)
    observations = _observations(X, schema)
    if lengths is not None:
        observations.layout["lengths"] = np.asarray(lengths).tolist()
    data = Data(observations, index=index)
    if covariates is not None:
        data.fields["covariates"] = covariate_lists(covariates, index)
    if labels is not None:
        data.fields["labels"] = _entries("labels", labels, index)
    _check_time_order(data)
    return data


def _split_frame(frame: Any, schema: Schema, covariates: Any, labels: Any) -> tuple[Any, Any, Any]:
    """Parts the observations from the covariates and the labels, which may be given by their columns' names."""
    if covariates is None and schema.covariates:
        covariates = list(schema.covariates)
    taken = []
    if isinstance(covariates, str | list | tuple):
        names = [covariates] if isinstance(covariates, str) else covariates
        taken += _positions(frame, names)
        covariates = {name: frame.iloc[:, position] for name, position in zip(names, taken, strict=True)}
    if isinstance(labels, str):
        taken += _positions(frame, [labels])
        labels = frame.iloc[:, taken[-1]]
    if schema.columns is not None:
        return _select(frame, schema.columns), covariates, labels
    if taken:
        frame = frame.iloc[:, [position for position in range(frame.shape[1]) if position not in taken]]
    if covariates is not None and (shared := set(frame.columns) & set(_as_mapping(covariates))):
        raise ValueError(f"{shared.pop()!r} is both a covariate and a column of X; drop or rename one")
    return frame, covariates, labels


def gather_groups(frame: Any, by: Hashable) -> tuple[Any, dict[Hashable, int]]:
    """The other columns with each group's rows together, and the groups' lengths in that order."""
    if not is_pandas(frame, "DataFrame"):
        raise TypeError("X must be a DataFrame, with a column of groups")
    codes, groups = _factorise(frame[by])
    if (codes < 0).any():
        raise ValueError(f"the column {by!r} is missing in some rows, which so belong to no group")
    rows = frame.drop(columns=[by]).iloc[np.argsort(codes, kind="stable")]
    return rows, dict(zip(groups, np.bincount(codes).tolist(), strict=True))


def _select(frame: Any, names: Sequence[Hashable]) -> Any:
    positions = _positions(frame, names)
    return frame if positions == list(range(frame.shape[1])) else frame.iloc[:, positions]


def _positions(frame: Any, names: Sequence[Hashable]) -> list[int]:
    """Where some columns are. As in a CSV file, a name may be in another letter case."""
    present = [str(name) for name in frame.columns]
    positions = []
    for name in map(str, names):
        matches = [i for i, other in enumerate(present) if other == name]
        matches = matches or [i for i, other in enumerate(present) if other.casefold() == name.casefold()]
        if len(matches) != 1:
            raise ValueError(f"X must have one column {name!r}, but its columns are {present}")
        positions += matches
    return positions


def _each_column(frame: Any) -> list[Any]:
    return [column for _, column in frame.items()]


def held_out_fields(request: Mapping[str, Any], columns: Sequence[str] | None) -> JSON:
    """A fit's held-out data as the lists of JSON, with a DataFrame's columns in the order of the training data's."""

    def rows(X: Rows) -> list[Any]:
        if is_pandas(X, "DataFrame"):
            parts = _each_column(X if columns is None else _select(X, columns))
        else:
            array = _as_array(X)
            parts = list(array.reshape(len(array), -1).T)
        entries = [_entries("the held-out data", part, None) for part in parts]
        return entries[0] if len(entries) == 1 else list(zip(*entries, strict=True))

    fields: JSON = {}
    if "validation_observations" in request:
        fields["validation_observations"] = rows(request["validation_observations"])
    if "validation_sequences" in request:
        fields["validation_sequences"] = [rows(X) for X in request["validation_sequences"]]
    if is_pandas(request.get("validation_covariates"), "DataFrame"):
        fields["validation_covariates"] = covariate_lists(request["validation_covariates"])
    return fields


def _observations(X: Rows, schema: Schema) -> Observations:
    layout: JSON = {}
    if is_pandas(X, "Series", "DataFrame"):
        is_frame = X.ndim == 2
        names = list(X.columns) if is_frame else [X.name]
        if schema.columns is None and (is_frame or X.name is not None):
            layout["columns"] = [str(name) for name in names]
        dtypes = set(X.dtypes) if is_frame else {X.dtype}
        if len(dtypes) == 1 and _is_plain(dtypes.pop()):
            return Observations(X.to_numpy(), layout)
        columns = _each_column(X) if is_frame else [X]
    else:
        array = _as_array(X)
        if array.ndim not in (1, 2):
            raise ValueError(f"X has {array.ndim} dimensions, and must be rows or rows × columns")
        if _is_plain(array.dtype):
            return Observations(array)
        columns = [array] if array.ndim == 1 else list(array.T)
        names = list(range(len(columns)))
    if not columns:
        raise ValueError("X has no column of observations")
    cells = np.empty((len(columns[0]), len(columns)), order="F")
    layout["symbols"] = []
    for i, column in enumerate(columns):
        cells[:, i], symbols = _encode(names[i], column, schema.is_discrete(i))
        layout["symbols"].append(symbols)
    return Observations(cells, layout)


def _is_plain(dtype: Any) -> bool:
    """Whether the service takes such cells as they are."""
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf" and dtype.itemsize <= 8


def _as_array(values: Any) -> NDArray[Any]:
    if isinstance(values, str):
        return np.array(list(values))
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.array(np.nan if _is_plain(values.dtype) else None), values.data)
    if hasattr(values, "__array__"):
        return np.asarray(values)
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError("the rows differ in length; join sequences end to end, and give their lengths") from None
    return np.asarray(values, object) if array.dtype.kind in "US" else array  # or NaN would become the text "nan"


def _encode(name: object, column: Any, discrete: bool) -> tuple[NDArray[Any], list[str]]:
    """A column as numbers, with NaN where it is missing, and any texts whose positions those are."""
    _refuse_times(f"the column {name!r}", column)
    if column.dtype.kind in ("iuf" if discrete else "iufb"):
        return column.to_numpy(float, na_value=np.nan) if is_pandas(column, "Series") else column, []
    codes, values = _factorise(column)
    if not discrete and not any(isinstance(value, str | bytes) for value in values):
        return np.array([*values, np.nan], float)[codes], []
    positions: dict[str, int] = {}
    numbers = [positions.setdefault(_symbol(value), len(positions)) for value in values]
    return np.array([*numbers, np.nan])[codes], list(positions)


def _factorise(column: Any) -> tuple[NDArray[np.intp], list[Any]]:
    """The different values, and each cell's position among them, which is −1 if it is missing."""
    if is_pandas(column, "Series"):
        codes, values = column.factorize()
        return codes, values.tolist()
    if column.dtype.kind != "O":
        values, codes = np.unique(column, return_inverse=True)
        return codes, values.tolist()
    positions: dict[Any, int] = {}
    codes = [-1 if _is_missing(cell) else positions.setdefault(cell, len(positions)) for cell in column.tolist()]
    return np.array(codes, np.intp), list(positions)


def _symbol(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _is_missing(cell: Any) -> bool:
    return cell is None or cell is getattr(sys.modules.get("pandas"), "NA", None) or bool(cell != cell)


def _refuse_times(subject: str, column: Any) -> None:
    if column.dtype.kind in "mM":
        raise ValueError(f"{subject} holds times; make it the index, leave it out, or turn it into numbers")


def _as_mapping(covariates: Any) -> Any:
    if is_pandas(covariates, "Series") and covariates.name is not None:
        return {covariates.name: covariates}
    if not hasattr(covariates, "keys") or is_pandas(covariates, "Series"):
        raise TypeError("covariates must be a DataFrame, a dict of columns, or names of the columns of a DataFrame X")
    return covariates


def covariate_lists(covariates: Any, index: Any = None) -> JSON:
    columns = _as_mapping(covariates).items()
    return {str(name): _entries(f"the covariate {name!r}", column, index) for name, column in columns}


def _entries(subject: str, column: Any, index: Any) -> list[Any]:
    """A list with an entry for each row, which is None where it is missing."""
    if not is_pandas(column, "Series"):
        column = _as_array(column)
    elif index is not None and not column.index.equals(index):
        raise ValueError(f"{subject} and X have different indexes; align them, or give an array")
    if column.ndim != 1:
        raise ValueError(f"{subject} must have one entry for each row")
    _refuse_times(subject, column)
    cells: list[Any] = column.tolist()
    if _is_plain(column.dtype) and not np.isnan(column).any():
        return cells
    return [None if _is_missing(cell) else cell for cell in cells]


def _check_time_order(data: Data) -> None:
    if not is_pandas(data.index, "DatetimeIndex", "PeriodIndex") or data.index.is_monotonic_increasing:
        return
    falls = np.flatnonzero(data.index[1:] < data.index[:-1]) + 1
    if not np.isin(falls, np.cumsum(data.lengths)).all():
        warn(
            "rows_out_of_order", "the index goes back in time, and rows are taken as they lie; sort X, or give lengths"
        )


def modelled_columns(model: JSON) -> list[str] | None:
    """The names of the columns that a model describes, after its transform."""
    remembered = model.get("input", {})
    names: list[str] | None = remembered.get("columns")
    return ["step", "turn"] if remembered.get("transform", "").startswith("movement") else names


def like_input(values: NDArray[Any], index: Any, names: Sequence[Hashable]) -> Rows:
    """The array itself or, if there is an index, a Series or a DataFrame of it with those names."""
    if index is None:
        return values
    import pandas

    if values.ndim == 1:
        return pandas.Series(values, index, name=names[0], copy=False)
    return pandas.DataFrame(values, index, list(names), copy=False)
