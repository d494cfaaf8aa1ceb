"""Errors that say nothing about the data: a cancellation, a timeout, a quota or a deadlock."""

import re

TRIES = 3

# Cancelled or timed out; rolled back for another transaction; a lock; out of resources.
_SQL_STATES = ("57014", "40", "55P03", "53")
_BIGQUERY_REASONS = {"stopped", "timeout", "quotaExceeded", "resourcesExceeded", "billingTierLimitExceeded"}
_BIGQUERY_REASONS |= {"rateLimitExceeded", "backendError", "internalError", "badGateway"}
_BIGQUERY_REASONS |= {"jobRateLimitExceeded", "jobBackendError", "jobInternalError"}
_TRINO_NAMES = re.compile(r"USER_CANCELED|ADMINISTRATIVELY_\w+|ABANDONED_\w+|TRANSACTION_CONFLICT")
_CLASSES = {"TimeoutError", "ConnectionError", "RetryError", "RequestError", "HttpError", "TrinoExternalError"}
_SPARK = re.compile(r"SPARK_JOB_CANCELLED|\bJob \d+ cancelled\b|OutOfMemoryError|ExecutorLostFailure")
"""Spark's drivers give only a message."""


def is_disturbance(error: BaseException | None) -> bool:
    """dbt wraps the driver's error, which is then its cause or context."""
    if error is None:
        return False
    first = next(iter(error.args), None)
    redshift = first.get("C") if isinstance(first, dict) else None
    state = getattr(error, "pgcode", None) or getattr(error, "sqlstate", None) or redshift
    details = getattr(error, "errors", None)
    reasons = {one.get("reason") for one in details if isinstance(one, dict)} if isinstance(details, list) else set()
    return bool(
        str(state).startswith(_SQL_STATES)
        or reasons & _BIGQUERY_REASONS
        or getattr(error, "error_type", None) == "INSUFFICIENT_RESOURCES"
        or _TRINO_NAMES.fullmatch(str(getattr(error, "error_name", "")))
        or _CLASSES & {kind.__name__ for kind in type(error).__mro__}
        or _SPARK.search(str(error))
        or is_disturbance(error.__cause__ or error.__context__)
    )
