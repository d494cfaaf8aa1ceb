"""Runs queries on Google's reference engine for BigQuery's SQL, which refuses what the emulator would let pass.

It reads {name: query} and prints {name: the number of rows, or the error}. zetasql is in .venv-bigquery.
"""

import json
import sys

from zetasql import types
from zetasql.api import CatalogBuilder, PreparedQuery

language = types.LanguageOptions.maximum_features()
language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
options = types.AnalyzerOptions(language_options=language, default_timezone="UTC")
functions = types.ZetaSQLBuiltinFunctionOptions(language_options=language)
catalog = CatalogBuilder("bigquery").with_builtin_functions(functions).build()
# BigQuery adds this name.
catalog.named_type = [types.SimpleCatalog.NamedType("integer", types.Type(type_kind=types.TypeKind.TYPE_INT64))]


def rows_of(sql):
    try:
        with PreparedQuery.builder().set_sql(sql).set_analyzer_options(options).set_catalog(catalog).prepare() as query:
            found = query.execute().content.table_data
        return len(found.row) if found else 0
    except Exception as error:
        return str(error)


print(json.dumps({name: rows_of(sql) for name, sql in json.load(sys.stdin).items()}))
