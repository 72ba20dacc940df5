"""Errors and warnings, each with a code to branch on."""

import sys
import warnings
from collections.abc import Iterable, Mapping
from typing import Any


class Error(Exception):
    """A refusal by the service, or a failure to reach it.

    `code` is the service's, or else `unreachable`, `bad_reply` or `not_started`. `status` is that of HTTP.
    """

    def __init__(self, code: str, detail: str, status: int | None = None, job_id: str | None = None) -> None:
        super().__init__(code, detail, status, job_id)  # all of them, so that it pickles
        self.code = code
        self.detail = detail
        self.status = status
        self.job_id = job_id

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


class NotFittedError(ValueError, AttributeError):
    """The estimator has no model yet. Its bases are those of scikit-learn's error of that name."""


class ServiceWarning(UserWarning):
    """A doubt about the data or the fit."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def error_of(problem: Mapping[str, Any]) -> Error:
    return Error(problem["code"], problem["detail"], problem["status"], problem.get("job_id"))


def warn(code: str, message: str) -> None:
    """Warns at the caller's line: the first that is outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(ServiceWarning(code, message), stacklevel=level)


def warn_all(given: Iterable[Mapping[str, str]]) -> None:
    for warning in given:
        warn(warning["code"], warning["message"])
