"""Which of each driver's own errors say nothing about the data."""

import pytest
from dbt_common.exceptions import DbtDatabaseError
from google.api_core.exceptions import BadRequest, Forbidden
from snowflake.connector.errors import ProgrammingError
from trino.exceptions import Http503Error, TrinoQueryError, TrinoUserError

from dyetest.databases.disturbances import is_disturbance


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (ProgrammingError("SQL execution canceled", 604, "57014"), True),
        (ProgrammingError("Numeric value 'x' is not recognized", 100038, "22018"), False),
        (Forbidden("Quota exceeded", errors=[{"reason": "quotaExceeded"}]), True),
        (BadRequest("Division by zero", errors=[{"reason": "invalidQuery"}]), False),
        (TrinoUserError({"errorName": "USER_CANCELED", "errorType": "USER_ERROR"}), True),
        (TrinoQueryError({"errorName": "EXCEEDED_TIME_LIMIT", "errorType": "INSUFFICIENT_RESOURCES"}), True),
        (TrinoUserError({"errorName": "DIVISION_BY_ZERO", "errorType": "USER_ERROR"}), False),
        (Http503Error(), True),
    ],
)
def test_through_dbts_wrapping(error, expected):
    wrapped = DbtDatabaseError("It failed.")
    wrapped.__context__ = error
    assert is_disturbance(wrapped) is expected
