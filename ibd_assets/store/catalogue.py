"""The master record of a home's results. Its transaction is the only commit.

Any open connection blocks DuckDB's writers, so each is under one file lock. Readers hold it
for a moment; a writer holds it until it calls `close`.
"""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from ibd_assets.core.checks import Check
from ibd_assets.core.errors import InputError
from ibd_assets.core.hashing import canonical_json, digest
from ibd_assets.store.connection import Connection, connect, literal
from ibd_assets.store.files import replacing
from ibd_assets.store.result import JobKey, Result
from ibd_assets.store.schema import tables

if TYPE_CHECKING:
    import polars as pl

FORMAT_VERSION = 1
# Every table takes at least one block, and most are tiny.
SMALL_BLOCKS = "BLOCK_SIZE 16384"
# To read one compressed value, DuckDB unpacks the 2,048 around it.
PAYLOAD_COLUMNS = "result_id VARCHAR, name VARCHAR, data BLOB USING COMPRESSION uncompressed"

_LAYOUT = f"""
CREATE TABLE store AS SELECT {FORMAT_VERSION} AS format_version, '' AS schema_hash;
-- is_latest: the job's newest result. is_published: it stands in the current public tables.
CREATE TABLE results (
    result_id VARCHAR, job VARCHAR, step VARCHAR, study VARCHAR, cohort VARCHAR,
    expression_model VARCHAR, status VARCHAR,
    message VARCHAR, upstream VARCHAR[], inputs VARCHAR, settings VARCHAR, code_version VARCHAR,
    outputs VARCHAR, files VARCHAR[], summary VARCHAR, computed_at TIMESTAMP, tables VARCHAR[],
    package_version VARCHAR, is_latest BOOLEAN, is_published BOOLEAN, superseded_at TIMESTAMP
);
CREATE TABLE payloads ({PAYLOAD_COLUMNS});
CREATE TABLE comparisons (a VARCHAR, b VARCHAR, copies VARCHAR);
CREATE SCHEMA stored;
"""


class Catalogue:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "catalogue.duckdb"
        self.lock = FileLock(folder / "catalogue.lock", is_singleton=True)
        self._writer: Connection | None = None
        self._held = ExitStack()
        self._payloads: dict[tuple[str, str], bytes] = {}

    def prepare(self) -> None:
        """Create the catalogue, or give it the tables and columns that this release adds."""
        if "?" in str(self.path):
            # DuckDB takes it for the start of a URL's query, and writes its log elsewhere.
            raise InputError(f"{self.path}: DuckDB cannot write below a '?'. Rename that folder.")
        self.path.parent.mkdir(exist_ok=True)
        with self.lock:
            if not self.path.exists():
                with replacing(self.path) as draft, connect() as database:
                    database.execute(f"ATTACH {literal(draft)} AS new ({SMALL_BLOCKS}); USE new")
                    database.execute(f"{_LAYOUT} CHECKPOINT new")
            schema_hash = digest([table.definition for table in tables()], PAYLOAD_COLUMNS)
            with self.reading() as database:
                if database.execute("SELECT schema_hash FROM store").fetchall() == [(schema_hash,)]:
                    return
            with self._writing() as database:
                _unpack_payloads(database)
                for table in tables():
                    name = f"stored.{table.name}"
                    database.execute(f"CREATE TABLE IF NOT EXISTS {name} (_result VARCHAR)")
                    for column in table.columns:
                        database.execute(
                            f"ALTER TABLE {name} ADD IF NOT EXISTS {column.name} {column.sql_type}"
                        )
                database.execute("UPDATE store SET schema_hash = ?", [schema_hash])

    def close(self) -> None:
        self._writer = None
        self._held.close()

    @contextmanager
    def _opened(self, *, read_only: bool) -> Iterator[Connection]:
        with self.lock, connect() as database:
            mode = "READ_ONLY" if read_only else "READ_WRITE"
            database.execute(f"ATTACH {literal(self.path)} AS catalogue ({mode}); USE catalogue")
            [(found,)] = database.execute("SELECT format_version FROM store").fetchall()
            if found != FORMAT_VERSION:
                raise InputError(
                    f"{self.path}: this store has format {found}, and this release of ibd-assets "
                    f"reads format {FORMAT_VERSION}. Upgrade ibd-assets; the store is untouched."
                )
            yield database

    def reading(self) -> AbstractContextManager[Connection]:
        """A connection on which the catalogue is attached as `catalogue`."""
        return nullcontext(self._writer) if self._writer else self._opened(read_only=True)

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        # Opening and closing cost more than most jobs, so the first write keeps it open.
        self._writer = self._writer or self._held.enter_context(self._opened(read_only=False))
        with self._writer.cursor() as database:
            database.execute("USE catalogue; BEGIN")
            yield database
            database.execute("COMMIT")

    def latest(self) -> dict[JobKey, Result]:
        return self._results("is_latest")

    def published(self, step: str | None = None) -> dict[JobKey, Result]:
        return self._results(f"is_published AND step = {literal(step)}" if step else "is_published")

    def _results(self, condition: str) -> dict[JobKey, Result]:
        if not self.path.exists():
            return {}
        with self.reading() as database:
            rows = database.execute(
                "SELECT step, study, cohort, expression_model, result_id, status, message,"
                " upstream, inputs, settings, code_version, outputs, files, summary, computed_at"
                f" FROM results WHERE {condition}"
            ).fetchall()
        results = [_result(*row) for row in rows]
        return {result.key: result for result in results}

    def commit(
        self, result: Result, rows: Mapping[str, pl.DataFrame], payloads: Mapping[str, bytes]
    ) -> None:
        """Make `result` its job's latest, with its rows of the public tables and private data."""
        with self._writing() as database:
            # A result that is computed again takes the place of its earlier self.
            [(was_published,)] = database.execute(
                "SELECT count(*) > 0 FROM results WHERE result_id = ? AND is_published",
                [result.result_id],
            ).fetchall()
            _forget(database, [result.result_id], keep_history=False)
            database.execute(
                "UPDATE results SET is_latest = false WHERE job = ?", [str(result.key)]
            )
            record = [
                *(result.result_id, str(result.key), *result.key, result.status, result.message),
                *(result.upstream, canonical_json(result.inputs), canonical_json(result.settings)),
                *(result.code_version, json.dumps(result.outputs), result.files),
                *(json.dumps(result.summary), result.computed_at, sorted(rows)),
                *(version("ibd-assets"), True, was_published, None),
            ]
            database.execute(f"INSERT INTO results VALUES ({', '.join('?' * len(record))})", record)
            for table, frame in rows.items():
                database.register("new_rows", frame)
                database.execute(
                    f"INSERT INTO stored.{table} BY NAME SELECT ? AS _result, * FROM new_rows",
                    [result.result_id],
                )
            for name, data in payloads.items():
                database.execute(
                    "INSERT INTO payloads VALUES (?, ?, ?)", [result.result_id, name, data]
                )
        self._payloads.update({(result.result_id, name): data for name, data in payloads.items()})

    def mark_published(
        self, current: Collection[Result], jobs: Collection[JobKey], now: datetime
    ) -> set[str]:
        """Make `current` the published results, and forget the jobs that are not among `jobs`.

        What was already superseded shrinks to its history. Returns the files still in use.
        """
        ids, names = [result.result_id for result in current], [str(key) for key in jobs]
        with self._writing() as database:
            spent = database.execute(
                "SELECT result_id FROM results"
                " WHERE NOT is_latest AND NOT is_published AND files IS NOT NULL"
            ).fetchall()
            _forget(database, [result_id for (result_id,) in spent], keep_history=True)
            database.execute(
                """UPDATE results SET
                    is_published = result_id IN (SELECT unnest($ids)),
                    is_latest = is_latest AND job IN (SELECT unnest($jobs)),
                    superseded_at = CASE WHEN result_id NOT IN (SELECT unnest($ids))
                                         THEN coalesce(superseded_at, $now) END
                WHERE is_latest OR is_published OR superseded_at IS NULL""",
                {"ids": ids, "jobs": names, "now": now},
            )
            return {
                file for (file,) in database.execute("SELECT unnest(files) FROM results").fetchall()
            }

    def payloads(self, results: Collection[Result], name: str) -> list[bytes]:
        wanted = [(result.result_id, name) for result in results]
        if absent := [key[0] for key in wanted if key not in self._payloads]:
            with self.reading() as database:
                found = database.execute(
                    "SELECT result_id, data FROM payloads"
                    " WHERE name = ? AND list_contains(?, result_id)",
                    [name, absent],
                ).fetchall()
            self._payloads.update({(result_id, name): data for result_id, data in found})
        return [self._payloads[key] for key in wanted]

    def payload(self, result: Result, name: str) -> bytes:
        return self.payloads([result], name)[0]

    def rows(self, table: str, results: Collection[Result]) -> pl.DataFrame:
        """What these results gave to a public table, whether or not it is published yet."""
        ids = ", ".join(literal(result.result_id) for result in results)
        with self.reading() as database:
            rows: pl.DataFrame = database.sql(f"FROM stored.{table} WHERE _result IN ({ids})").pl()
        return rows

    def studies_with(self, step: str) -> set[str]:
        """The studies, present or past, for which the step ever ran."""
        with self.reading() as database:
            rows = database.execute("SELECT study FROM results WHERE step = ?", [step]).fetchall()
        return {study for (study,) in rows}

    def cohorts_with(self, step: str) -> set[str]:
        """The cohorts, present or past, for which the step ever ran."""
        with self.reading() as database:
            rows = database.execute("SELECT cohort FROM results WHERE step = ?", [step]).fetchall()
        return {cohort for (cohort,) in rows}

    def checks(self, result: Result) -> list[Check]:
        with self.reading() as database:
            rows = database.execute(
                "SELECT check_name, severity, passed, message FROM stored.checks WHERE _result = ?",
                [result.result_id],
            ).fetchall()
        return [Check(*row) for row in rows]

    def comparisons(self, matrices: Collection[str]) -> dict[tuple[str, str], str]:
        """What earlier searches for copies found between any two of these matrices."""
        with self.reading() as database:
            rows = database.execute(
                "SELECT * FROM comparisons"
                " WHERE a IN (SELECT unnest($1)) AND b IN (SELECT unnest($1))",
                [list(matrices)],
            ).fetchall()
        return {(a, b): copies for a, b, copies in rows}

    def add_comparisons(self, found: Mapping[tuple[str, str], str]) -> None:
        columns = [[a for a, _ in found], [b for _, b in found], list(found.values())]
        with self._writing() as database:
            database.execute(
                "INSERT INTO comparisons SELECT unnest(?), unnest(?), unnest(?)", columns
            )


def _unpack_payloads(database: Connection) -> None:
    """Release 0.1.0 let DuckDB compress them."""
    packed = "FROM duckdb_tables() WHERE table_name = 'payloads' AND sql NOT ILIKE '%uncompressed%'"
    if database.execute(packed).fetchall():
        database.execute(
            f"""CREATE TABLE unpacked ({PAYLOAD_COLUMNS}); INSERT INTO unpacked FROM payloads;
            DROP TABLE payloads; ALTER TABLE unpacked RENAME TO payloads"""
        )


def _result(step: str, study: str, cohort: str, model: str, *stored: Any) -> Result:
    result_id, status, message, upstream, inputs, settings, code, outputs, files, summary, at = (
        stored
    )
    return Result(
        key=JobKey(step, study, cohort, model),
        result_id=result_id,
        status=status,
        message=message,
        upstream=upstream,
        inputs=json.loads(inputs),
        settings=json.loads(settings),
        code_version=code,
        outputs=json.loads(outputs),
        files=files,
        summary=json.loads(summary),
        computed_at=at,
    )


def _forget(database: Connection, result_ids: list[str], *, keep_history: bool) -> None:
    among = "IN (SELECT unnest(?::VARCHAR[]))"
    found = database.execute(f"SELECT tables FROM results WHERE result_id {among}", [result_ids])
    written = [names for (names,) in found.fetchall()]
    if not written:
        return
    kept = {table.name for table in tables() if keep_history and table.has_history}
    for table in {name for names in written for name in names} - kept:
        database.execute(f"DELETE FROM stored.{table} WHERE _result {among}", [result_ids])
    database.execute(f"DELETE FROM payloads WHERE result_id {among}", [result_ids])
    change = "UPDATE results SET files = NULL" if keep_history else "DELETE FROM results"
    database.execute(f"{change} WHERE result_id {among}", [result_ids])
