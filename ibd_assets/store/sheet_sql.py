"""Evaluates SQL from a YAML file on one sample sheet, and on nothing else.

Settings alone do not confine DuckDB, so each expression is parsed and vetted first, and then runs
on a fresh connection to an empty, locked database, where it sees only the sheet.
"""

import json
import threading
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Any

import duckdb
import polars as pl

from ibd_assets.core.errors import InputError, suggestion
from ibd_assets.store.connection import Connection, connect
from ibd_assets.store.macros import macros_in

TIME_LIMIT_SECONDS = 10

# They depend on the clock or the session, though DuckDB does not call them volatile.
_AMBIENT = {"now", "today", "ago", "user", "session_user", "localtime", "localtimestamp"}
_AMBIENT |= {"transaction_timestamp", "getvariable", "getenv", "version", "in_search_path"}
_AMBIENT_PREFIXES = ("current_", "get_current_", "pg_", "txid_")
# These need no brackets, so they are parsed as columns.
_BARE_FUNCTIONS = {"current_date", "current_time", "current_timestamp", "localtime"}
_BARE_FUNCTIONS |= {"localtimestamp", "current_user", "current_schema", "current_catalog"}

_TRUTH = dict.fromkeys(["true", "yes", "1", "1.0"], True)
_TRUTH |= dict.fromkeys(["false", "no", "0", "0.0"], False)

Node = dict[str, Any]


class MissingColumn(InputError):
    """The expression is sound, but this sheet lacks a column that it uses."""


@dataclass(frozen=True)
class Expression:
    """One vetted expression. `place` is where it was written, for messages."""

    statement: Node
    place: str

    @property
    def tree(self) -> Node:
        tree: Node = self.statement["statements"][0]["node"]["select_list"][0]
        return tree

    @property
    def sql(self) -> str:
        return _call("json_deserialize_sql", json.dumps(self.statement)).removeprefix("SELECT ")

    @property
    def label(self) -> str:
        """The SQL without the brackets that DuckDB puts around an operator."""
        is_operator = self.tree["class"] in ("COMPARISON", "OPERATOR", "CONJUNCTION", "BETWEEN")
        return (
            self.sql[1:-1]
            if is_operator and self.sql.startswith("(") and self.sql.endswith(")")
            else self.sql
        )

    def conditions(self) -> list[Expression]:
        """The parts that AND joins, in order."""
        if self.tree["type"] != "CONJUNCTION_AND":
            return [self]
        parts = []
        for child in self.tree["children"]:
            statement = deepcopy(self.statement)
            statement["statements"][0]["node"]["select_list"] = [child]
            parts += Expression(statement, self.place).conditions()
        return parts

    def values(self, sheet: pl.DataFrame) -> pl.Series:
        """Its value for each row of `sheet`."""
        with _confined().cursor() as database:
            database.register("sheet", self._in_my_case(sheet).with_row_index("_ibd_row"))
            for macro in macros_in(self.sql):
                database.execute(macro.definition.replace("CREATE", "CREATE TEMP", 1))
            timer = threading.Timer(TIME_LIMIT_SECONDS, database.interrupt)
            timer.start()
            try:
                # Window functions reorder rows.
                found = database.sql(f"SELECT {self.sql} FROM sheet ORDER BY _ibd_row")
                if "INTERVAL" in str(found.types[0]):
                    raise InputError(
                        f"{self.place}: the SQL gives an interval, which has no unit. Make it a "
                        "number, such as date_diff('day', diagnosed, sampled)."
                    )
                values = found.pl()
            except duckdb.Error as error:
                raise self._explain(error, sheet) from None
            finally:
                timer.cancel()
        column: pl.Series = values.to_series()
        if len(column) != sheet.height or column.dtype.is_nested():
            raise InputError(f"{self.place}: the SQL must give one plain value for each sample.")
        return column.cast(pl.Float64) if column.dtype.is_decimal() else column

    def truth(self, sheet: pl.DataFrame) -> pl.Series:
        """Its value as true, false or null. Numbers other than 0 and 1 are not taken for true."""
        values = self.values(sheet)
        text = values.cast(pl.Float64 if values.dtype.is_numeric() else pl.String).cast(pl.String)
        words = text.str.to_lowercase()
        truth = words.replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)
        if len(odd := values.filter(truth.is_null() & values.is_not_null())):
            raise InputError(
                f"{self.place}: {self.label} gives {odd[0]!r}, which is neither true nor false. "
                "Write a comparison, such as response = 'No'."
            )
        return truth

    def _in_my_case(self, sheet: pl.DataFrame) -> pl.DataFrame:
        """`sheet` with `yes` spelt `Yes` where that is how this expression writes it."""
        spellings: dict[str, set[str]] = {}
        for node in _nodes(self.tree):
            if node.get("kind") == "STRING":
                spellings.setdefault(node["text"].lower(), set()).add(node["text"])
        wanted = {lower: found.pop() for lower, found in spellings.items() if len(found) == 1}
        used = {name.lower() for name in self._columns()}
        return sheet.with_columns(
            pl.col(name).str.to_lowercase().replace_strict(wanted, default=pl.col(name))
            for name, dtype in sheet.schema.items()
            if wanted and dtype == pl.String and name.lower() in used
        )

    def _columns(self) -> list[str]:
        nodes = _nodes(self.tree)
        return [node["column_names"][0] for node in nodes if node.get("class") == "COLUMN_REF"]

    def _explain(self, error: duckdb.Error, sheet: pl.DataFrame) -> InputError:
        if isinstance(error, duckdb.InterruptException):
            return InputError(
                f"{self.place}: the SQL took over {TIME_LIMIT_SECONDS} s. Simplify it."
            )
        present = {name.lower() for name in sheet.columns}
        absent = [name for name in self._columns() if name.lower() not in present]
        if absent and isinstance(error, duckdb.BinderException):
            return MissingColumn(
                f"{self.place}: the sample sheet has no column {absent[0]!r}. "
                f"{suggestion(absent[0], sheet.columns)} Text goes in 'single quotes'."
            )
        cause = str(error).splitlines()[0].rstrip(".")
        return InputError(f"{self.place}: {cause}. Correct the SQL, or that value in the sheet.")


def parse(sql: str, place: str) -> Expression:
    statement = json.loads(_call("json_serialize_sql", f"SELECT (\n{sql}\n)"))
    if statement["error"]:
        raise InputError(
            f"{place}: not valid SQL ({statement['error_message']}). Write one expression; a "
            'column name with spaces goes in "double quotes".'
        )
    if not _is_one_expression(statement):
        raise InputError(f"{place}: write one SQL expression, not a query or a list.")
    expression = Expression(statement, place)
    for node in _nodes(expression.tree):
        if node.get("class") in ("SUBQUERY", "STAR", "PARAMETER", "POSITIONAL_REFERENCE"):
            raise InputError(
                f"{place}: the SQL may use only the sheet's columns, by name: no subquery, "
                "star or parameter. A window function can look at other samples."
            )
        if name := _unrepeatable(node):
            raise InputError(
                f"{place}: {name} gives another result on each run. Use the sheet's values and "
                "constants only."
            )
    return expression


def _is_one_expression(statement: Node) -> bool:
    """Whether the text stayed inside the brackets that `parse` put around it."""
    bare = json.loads(_call("json_serialize_sql", "SELECT 1"))["statements"][0]["node"]
    query = statement["statements"][0]["node"]
    return (
        len(statement["statements"]) == 1
        and {**query, "select_list": None} == {**bare, "select_list": None}
        and len(query["select_list"]) == 1
    )


def _unrepeatable(node: Node) -> str | None:
    if "function_name" in node:
        name = str(node["function_name"]).lower()
        # With one argument, age() counts up to today.
        from_today = name == "age" and len(node["arguments"]) < 2
        ambient = name in _AMBIENT or name.startswith(_AMBIENT_PREFIXES)
        return f"{name}()" if from_today or ambient or name in _volatile() else None
    if node.get("class") == "COLUMN_REF":
        name = str(node["column_names"][-1]).lower()
        return name if name in _BARE_FUNCTIONS else None
    return None


def _nodes(tree: object) -> Iterator[Node]:
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for branch in tree:
            yield from _nodes(branch)


@cache
def _confined() -> Connection:
    """One for all expressions, since starting DuckDB takes far longer than any of them."""
    database = connect(enable_external_access="false", memory_limit="1GB", threads="1")
    return database.execute("SET lock_configuration = true")


@cache
def _call(function: str, argument: str) -> str:
    [(answer,)] = _confined().cursor().execute(f"SELECT {function}(?)", [argument]).fetchall()
    return str(answer)


@cache
def _volatile() -> set[str]:
    query = "SELECT function_name FROM duckdb_functions() WHERE stability = 'VOLATILE'"
    return {name for (name,) in _confined().cursor().execute(query).fetchall()} - {"error"}
