"""The evidence page: how every model of a home fares in every cohort."""

from ibd_assets.config.study import SIGNATURE
from ibd_assets.core.errors import listing
from ibd_assets.reports.evidence import grouped, query
from ibd_assets.reports.index_sections.changes import changes
from ibd_assets.reports.index_sections.cohorts import cohorts
from ibd_assets.reports.index_sections.comparisons import comparisons
from ibd_assets.reports.index_sections.expression_models import expression_models
from ibd_assets.reports.index_sections.forests import forests
from ibd_assets.reports.index_sections.leaderboard import headline, leaderboard
from ibd_assets.reports.index_sections.matrix import matrix
from ibd_assets.reports.page import render
from ibd_assets.reports.wording import counted
from ibd_assets.store.connection import Connection


def index_page(database: Connection) -> str:
    """The HTML of reports/index.html, from a connection to the public tables."""
    board = query(database, "FROM leaderboard ORDER BY rank")
    # Put in order of rank here, as a join would work out the leaderboard again.
    order = "NOT independent, n_patients DESC NULLS LAST, cohort"
    by_study = grouped(query(database, f"FROM validation_readings ORDER BY {order}"), "study")
    readings = [reading for row in board for reading in by_study.get(row["study"], [])]
    listed = query(database, "SELECT cohort, simulated FROM cohorts ORDER BY cohort")
    n_signatures = sum(row["recipe"] == SIGNATURE for row in board)
    sizes = {"model": len(board) - n_signatures, "signature": n_signatures, "cohort": len(listed)}
    answer, detail = headline(board)
    return render(
        "index.html",
        [
            leaderboard(database, board, readings),
            matrix(database, board, readings),
            changes(database),
            forests(database, board, readings),
            comparisons(database, board),
            cohorts(database),
            expression_models(database),
        ],
        title="Which predictors hold up across cohorts",
        contents=", ".join(counted(size, noun) for noun, size in sizes.items() if size),
        answer=answer,
        detail=detail,
        simulated=listing((row["cohort"] for row in listed if row["simulated"]), 2),
    )
