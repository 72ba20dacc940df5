"""A model and the report of its fit, as text."""

from collections.abc import Hashable, Sequence
from typing import Any

from ._data import modelled_columns
from ._wire import JSON

# So that a large alphabet does not fill the screen.
MAX_SYMBOLS = 12


class Summary(str):
    """Text that a prompt or a notebook shows as it is."""

    def __repr__(self) -> str:
        return str(self)


def summarise(model: JSON, result: JSON | None, marginals: JSON, states: Sequence[Hashable]) -> Summary:
    parts = [f"{model['emission_type']} model with {len(states)} states"]
    if result is not None:
        parts[0] += (
            f"\n{result['n_observations']} observations, {result['n_parameters']} parameters"
            f"\nlog-likelihood {result['log_likelihood']:.2f}, AIC {result['aic']:.2f}, BIC {result['bic']:.2f}"
        )
        if len(candidates := result["selection"]["candidates"]) > 1:
            figures = {"states": "n_hidden_states", "log-likelihood": "log_likelihood", "AIC": "aic", "BIC": "bic"}
            parts.append(_table([(title, [c[name] for c in candidates]) for title, name in figures.items()], ".2f"))
    parts.append(_table([("state", states), *_describe_states(model, result, marginals)], ".4g"))
    moves = [(f"to {state}", [row[j] for row in model["transition"]]) for j, state in enumerate(states)]
    parts.append(_table([("from", states), *moves], ".3f"))
    if result is not None and result["warnings"]:
        parts.append("\n".join(f"{warning['code']}: {warning['message']}" for warning in result["warnings"]))
    return Summary("\n\n".join(parts))


def _describe_states(model: JSON, result: JSON | None, marginals: JSON) -> list[tuple[str, Sequence[Any]]]:
    columns: list[tuple[str, Sequence[Any]]] = []
    if result is not None and "diagnostics" in result:
        for title, name in [("occupancy", "occupancy"), ("mean stay", "expected_dwell")]:
            columns.append((title, [state[name] for state in result["diagnostics"]["states"]]))
    names = modelled_columns(model) or [f"column {i}" for i in range(len(marginals["columns"]))]
    for name, marginal in zip(names, marginals["columns"], strict=False):
        if any(mean is not None for mean in marginal["means"]):
            columns += [(f"mean of {name}", marginal["means"]), (f"sd of {name}", marginal["standard_deviations"])]
    for emission in model["emission"].get("columns", [model["emission"]]):
        if len(symbols := emission.get("symbols", [])) <= MAX_SYMBOLS and not emission.get("ar_order"):
            columns += [(f"P({s})", [row[i] for row in emission["probabilities"]]) for i, s in enumerate(symbols)]
    return columns


def _table(columns: Sequence[tuple[str, Sequence[Any]]], number_format: str) -> str:
    def text(cell: object) -> str:
        return "-" if cell is None else format(cell, number_format if isinstance(cell, float) else "")

    texts = [[title, *map(text, cells)] for title, cells in columns]
    aligned = [[cell.rjust(max(map(len, column))) for cell in column] for column in texts]
    return "\n".join("  ".join(line) for line in zip(*aligned, strict=True))
