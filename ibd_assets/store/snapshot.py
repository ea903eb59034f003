"""As much of the catalogue as scoring new samples needs, in a file that no run holds locked."""

from pathlib import Path

from ibd_assets.config.home import Home
from ibd_assets.store.catalogue import PAYLOAD_COLUMNS, SMALL_BLOCKS, Catalogue
from ibd_assets.store.connection import connect, literal
from ibd_assets.store.files import replacing

# The sheet and normalization of a cohort named as `like`, and an expression model.
_PAYLOADS = "('sheet', 'details', 'state', 'weights', 'extra')"


def snapshot(home: Home) -> Path:
    return home.state / "snapshot.duckdb"


def write_snapshot(home: Home, catalogue: Catalogue) -> None:
    with (
        replacing(snapshot(home)) as draft,
        catalogue.reading() as opened,
        opened.cursor() as database,
    ):
        database.execute(
            f"""ATTACH OR REPLACE {literal(draft)} AS snapshot ({SMALL_BLOCKS});
            CREATE TABLE snapshot.results AS FROM catalogue.results WHERE is_published;
            CREATE TABLE snapshot.payloads ({PAYLOAD_COLUMNS});
            INSERT INTO snapshot.payloads FROM catalogue.payloads
                SEMI JOIN snapshot.results USING (result_id) WHERE name IN {_PAYLOADS};
            CHECKPOINT snapshot; DETACH snapshot"""
        )


def start_from_snapshot(home: Home, scratch: Catalogue) -> None:
    """Give a new catalogue the home's published results, if it has any."""
    scratch.prepare()
    scratch.close()
    if snapshot(home).exists():
        with connect() as database:
            database.execute(
                f"""ATTACH {literal(snapshot(home))} AS snapshot (READ_ONLY);
                ATTACH {literal(scratch.path)} AS scratch;
                INSERT INTO scratch.results FROM snapshot.results;
                INSERT INTO scratch.payloads FROM snapshot.payloads"""
            )
