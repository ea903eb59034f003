"""Builds results.duckdb from the catalogue, and swaps it in.

The program itself reads a private twin, which no user's client can lock or change.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ibd_assets.config.home import Home
from ibd_assets.store.catalogue import FORMAT_VERSION, SMALL_BLOCKS, Catalogue
from ibd_assets.store.connection import Connection, connect, literal, table_in, tables_below
from ibd_assets.store.files import replacing
from ibd_assets.store.macros import macros
from ibd_assets.store.result import JobKey, Result
from ibd_assets.store.schema import Column, Relation, comment_on, tables, views

_LINEAGE = """(
    SELECT result_id AS _result, job, step, nullif(study, '') AS study,
        nullif(expression_model, '') AS expression_model,
        nullif(cohort, '') AS cohort, summary ->> 'model_id' AS model_id, result_id, status, tables,
        upstream, inputs, settings, code_version, package_version, computed_at
    FROM catalogue.results
    WHERE step NOT IN ('catalogue', 'results', 'report', 'cohort_report', 'index')
)"""
# `studies` is rebuilt whole at each publication, so its history is that of the models.
_PAST_STUDIES = """(
    SELECT _result, study, recipe, 'ready' AS status, model_id
    FROM catalogue.stored.models WHERE model = 'main'
)"""
_FILLED = """SELECT DISTINCT unnest(tables || ['lineage', 'studies']), is_published
    FROM catalogue.results"""
_JOINED = "JOIN catalogue.results r ON r.result_id = t._result"
_MATRIX_COLUMNS = [
    Column("cohort", "VARCHAR", "Name of the cohort"),
    Column("sample_id", "VARCHAR", "Id of the sample within its cohort"),
    Column("feature", "VARCHAR", "Gene or probe"),
    Column("value", "FLOAT", "The measurement; null where missing"),
]
_IMPUTED_COLUMNS = [
    Column("expression_model", "VARCHAR", "Name of the expression model"),
    *_MATRIX_COLUMNS[:2],
    Column("gene", "VARCHAR", "Gene; one without any SNP in the cohort has no rows"),
    Column("value", "DOUBLE", "Sum of weight times dosage"),
]
_MATRIX_VIEWS = {
    name: Relation("VIEW", name, comment, columns, "")
    for name, comment, columns in (
        ("measurements", "Every value of every ready cohort, as loaded.", _MATRIX_COLUMNS),
        ("normalized", "The same values after the assay's normalization.", _MATRIX_COLUMNS),
        ("imputed_expression", "Expression predicted from genotypes.", _IMPUTED_COLUMNS),
    )
}


def twin(home: Home) -> Path:
    return home.state / "published.duckdb"


def open_twin(home: Home) -> Connection:
    """Read-only. After a move or a copy, its views are first pointed to where the home now is."""
    database = connect(twin(home), read_only=True)
    if _published_for(database) == home.root:
        return database
    database.close()
    _repoint(home)
    return connect(twin(home), read_only=True)


def _published_for(database: Connection) -> Path:
    [(root,)] = database.execute("SELECT home FROM store").fetchall()
    return Path(root)


def _repoint(home: Home) -> None:
    # Reading the catalogue takes its lock, and refuses a store of a later format.
    with Catalogue(home.state).reading(), _swapped_in(home) as draft:
        shutil.copyfile(twin(home), draft)
        with connect(draft) as database:
            old, new = tables_below(_published_for(database)), tables_below(home.root)
            written = dict(database.execute("SELECT view_name, sql FROM duckdb_views()").fetchall())
            for name, view in _MATRIX_VIEWS.items():
                sql = written[name].replace(old, new)
                database.execute(f"DROP VIEW {name}; {sql} {view.comments()}")
            database.execute("UPDATE store SET home = ?", [str(home.root)])
            database.execute("CHECKPOINT")


@contextmanager
def _swapped_in(home: Home) -> Iterator[Path]:
    """A file to write, which then becomes both the twin and results.duckdb."""
    with replacing(twin(home)) as draft:
        yield draft
        with replacing(home.results) as copy:
            shutil.copyfile(draft, copy)
            # A read-write client's log would be replayed into the new file.
            Path(f"{home.results}.wal").unlink(missing_ok=True)


def publish(home: Home, catalogue: Catalogue) -> None:
    with catalogue.lock:
        current = catalogue.published()
        ready = sorted(
            key.cohort
            for key, result in current.items()
            if key.step == "normalized_features" and result.ok
        )
        raw = [current[JobKey("raw_cohort", cohort=name)] for name in ready]
        sheets = dict(zip(ready, catalogue.payloads(raw, "sheet"), strict=True))
        with (
            _swapped_in(home) as draft,
            catalogue.reading() as opened,
            opened.cursor() as database,
        ):
            # Clients from DuckDB 1.2 on can open this storage version.
            options = f"STORAGE_VERSION 'v1.2.0', {SMALL_BLOCKS}"
            database.execute(f"ATTACH OR REPLACE {literal(draft)} AS public ({options})")
            database.execute("USE public; BEGIN")
            _fill(database, home, current, sheets)
            database.execute("COMMIT; CHECKPOINT public; USE catalogue; DETACH public")


def _fill(
    database: Connection, home: Home, current: dict[JobKey, Result], sheets: dict[str, bytes]
) -> None:
    from ibd_assets.store.samples_table import add_samples

    database.execute("CREATE SCHEMA history")
    # Most tables are empty in any one home, and each statement takes milliseconds.
    filled = set(database.execute(_FILLED).fetchall())
    for table in tables():
        database.execute(table.definition + table.comments())
        if (table.name, True) in filled:
            _copy_rows(database, table)
        if table.has_history:
            _add_history(database, table, has_rows=(table.name, False) in filled)
    sample_ids = add_samples(database, sheets)
    for name, step in (("measurements", "raw_cohort"), ("normalized", "normalized_features")):
        parts = [
            _long_matrix(cohort, home.root / current[JobKey(step, "", cohort)].files[0], ids)
            for cohort, ids in sample_ids.items()
        ]
        _add_union(database, _MATRIX_VIEWS[name], parts)
    parts = [
        f"SELECT {literal(key.model)} AS expression_model, cohort, sample_id, feature AS gene,"
        " value::DOUBLE AS value"
        f" FROM ({_long_matrix(key.cohort, home.root / result.files[0], sample_ids[key.cohort])})"
        for key, result in sorted(current.items())
        if key.step == "imputed_expression" and result.ok
    ]
    _add_union(database, _MATRIX_VIEWS["imputed_expression"], parts)
    for macro in macros():
        database.execute(macro.definition)
        database.execute(f"COMMENT ON MACRO {macro.name} IS {literal(macro.comment)}")
    for view in views():
        database.execute(view.definition + view.comments())
    database.execute("INSERT INTO store VALUES (?, ?)", [FORMAT_VERSION, str(home.root)])


def _add_union(database: Connection, view: Relation, parts: list[str]) -> None:
    typed_nothing = ", ".join(f"NULL::{c.sql_type} AS {c.name}" for c in view.columns)
    union = " UNION ALL ".join(parts) or f"SELECT {typed_nothing} WHERE false"
    database.execute(f"CREATE VIEW {view.name} AS {union}")
    database.execute(view.comments())


def _source(table: Relation) -> str:
    return _LINEAGE if table.name == "lineage" else f"catalogue.stored.{table.name}"


def _copy_rows(database: Connection, table: Relation) -> None:
    # Rows keep the order in which their step wrote them, whichever step ran first.
    order = "r.job" if table.name == "lineage" else "r.study, r.cohort, r.step, r.job, t.rowid"
    database.execute(
        f"INSERT INTO {table.name} BY NAME SELECT t.* EXCLUDE _result"
        f" FROM {_source(table)} t {_JOINED} WHERE r.is_published ORDER BY {order}"
    )


def _add_history(database: Connection, table: Relation, *, has_rows: bool) -> None:
    past = f"history.{table.name}"
    columns = ", ".join(f"{column.name} {column.sql_type}" for column in table.columns)
    database.execute(
        f"CREATE TABLE {past} ({columns}, superseded_at TIMESTAMP);"
        + table.comments("history")
        + comment_on(past, "superseded_at", "When the row left the current tables, in UTC")
    )
    if has_rows:
        database.execute(
            f"INSERT INTO {past} BY NAME SELECT t.* EXCLUDE _result, r.superseded_at"
            f" FROM {_PAST_STUDIES if table.name == 'studies' else _source(table)} t {_JOINED}"
            " WHERE r.superseded_at IS NOT NULL ORDER BY r.superseded_at, r.job"
        )


def _long_matrix(cohort: str, path: Path, sample_ids: list[str]) -> str:
    # To unnest an array of a fixed size takes DuckDB time with the square of that size.
    return f"""
        SELECT {literal(cohort)} AS cohort, sample_id, feature,
            nullif(measured[place], 'NaN'::FLOAT) AS value
        FROM {table_in(path, "matrix")}, (
            SELECT [{", ".join(map(literal, sample_ids))}][place] AS sample_id, place
            FROM range(1, {len(sample_ids) + 1}) AS places(place)
        )"""
