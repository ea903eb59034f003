"""results.duckdb as SQL users meet it."""

import subprocess
import sys

import duckdb
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from ibd_assets.config.home import Home
from ibd_assets.core.errors import InputError
from ibd_assets.simulate.cohorts import write_study
from tests.helpers import QUICK, TRUTH, query, run
from tests.steps.homes import edit_yaml, record, with_sheet

HOLD_OPEN = """
import duckdb, sys
client = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
if sys.argv[2] == "False":
    client.execute("DELETE FROM studies")
print("open", flush=True)
sys.stdin.read()
"""


def test_every_table_view_and_column_has_a_comment(finished_home):
    assert not query(
        finished_home,
        """SELECT * FROM (
            SELECT table_name, comment FROM duckdb_tables()
            UNION ALL SELECT view_name, comment FROM duckdb_views() WHERE NOT internal
            UNION ALL SELECT table_name || '.' || column_name, comment FROM duckdb_columns()
                WHERE NOT internal
        ) WHERE coalesce(comment, '') = ''""",
    )


def test_odd_names_and_paths_work_from_another_folder(tmp_path, monkeypatch):
    home = Home(tmp_path / """O'Neil's "home" [1] (é) {x} a=b*""")
    names = ["Zürich v1.2", "it's [new]"]
    for name in names:
        cohort = TRUTH.cohort(name, 16, 8)
        odd = {'Größe "cm" 1.0': pl.col("age"), "sex (m/f)": pl.col("sex"), "#": pl.lit("star")}
        with_sheet(cohort, **odd, cohort=pl.lit("x"), sheet_cohort=pl.lit("y")).write(home)
    write_study(
        home,
        "étude no. 1",
        discovery=names[0],
        where=""""#" = 'Star'""",
        covariates='Größe "cm" 1.0',
        subgroups="sex (m/f)",
        panel=list(TRUTH.planted)[:3],
        settings=QUICK,
    )
    write_study(home, "index.html", discovery="absent")
    run(home)
    assert record(home, "validations", study="étude no. 1")["status"] == "scored"
    assert (home.reports / "étude no. 1/index.html").exists()
    assert set(query(home, """SELECT cohort, "#" FROM samples""")) == {(n, "star") for n in names}
    monkeypatch.chdir(tmp_path)
    assert query(home, "SELECT count(DISTINCT cohort) FROM normalized") == [(2,)]
    home = Home(home.root.rename(tmp_path / "moved [2] it's*"))
    assert not run(home)
    with duckdb.connect(home.results, read_only=True) as client:
        for view in ("measurements", "normalized"):
            sql = f"SELECT value FROM {view} WHERE sample_id = ? AND feature = 'SIM000002'"
            [(value,)] = client.execute(sql, [cohort.matrix.samples[2]]).fetchall()
            assert value == pytest.approx(cohort.matrix.values[1, 2], abs=1e-4)


def test_the_long_views_hold_every_value_and_unnest_no_array(tmp_path):
    cohort = TRUTH.cohort("gaps", 16, 8)
    cohort.matrix.values[3, 5] = np.nan
    cohort.write(home := Home(tmp_path))
    run(home)
    found = query(home, "SELECT value FROM measurements ORDER BY feature, sample_id")
    assert found.count((None,)) == 1
    assert_allclose(np.array(found, float).ravel(), cohort.matrix.values.ravel(), atol=1e-4)
    # That takes time with the square of the samples.
    assert "unnest" not in str(query(home, "EXPLAIN FROM measurements")).lower()


@pytest.mark.parametrize("read_only", [True, False])
def test_an_open_client_blocks_nothing(home, read_only):
    command = [sys.executable, "-c", HOLD_OPEN, str(home.results), str(read_only)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        assert client.stdout.readline() == b"open\n"
        edit_yaml(home.studies / "study.yaml", title="While open")
        run(home)
    with duckdb.connect(home.results, read_only=True) as database:
        assert database.sql("SELECT title FROM studies").fetchall() == [("While open",)]


def test_a_newer_store_is_refused_untouched(home):
    with duckdb.connect(home.state / "catalogue.duckdb") as database:
        database.execute("UPDATE store SET format_version = 99")
    before = {path: path.read_bytes() for path in home.root.rglob("*.duckdb")}
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        run(home)
    assert {path: path.read_bytes() for path in home.root.rglob("*.duckdb")} == before


def test_a_store_with_compressed_payloads_opens_whole(home):
    def in_catalogue(sql):
        with duckdb.connect(home.state / "catalogue.duckdb") as database:
            return database.execute(sql).fetchall()

    before = in_catalogue("FROM payloads ORDER BY ALL")
    in_catalogue(
        """CREATE TABLE packed (result_id VARCHAR, name VARCHAR, data BLOB);
        INSERT INTO packed FROM payloads; DROP TABLE payloads;
        ALTER TABLE packed RENAME TO payloads; UPDATE store SET schema_hash = 'of 0.1.0'"""
    )
    assert not run(home)
    assert in_catalogue("FROM payloads ORDER BY ALL") == before
    kinds = "SELECT DISTINCT compression FROM pragma_storage_info('payloads')"
    assert in_catalogue(f"{kinds} WHERE segment_type = 'BLOB'") == [("Uncompressed",)]


def test_a_path_that_duckdb_cannot_write_is_refused(tmp_path):
    with pytest.raises(InputError, match="Rename that folder"):
        run(Home(tmp_path / "why?"))


def test_an_empty_home_gives_empty_tables(tmp_path):
    home = Home(tmp_path)
    home.cohorts.mkdir()
    run(home)
    assert not query(home, "FROM cohorts")
    assert not query(home, "FROM measurements")
    assert (home.reports / "index.html").exists()
