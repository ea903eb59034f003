"""The largest tables that are read."""

from ibd_assets.core.errors import InputError

MAX_FEATURES = 2_000_000
MAX_SAMPLES = 20_000
MAX_CELLS = 1_000_000_000  # 4 GB as float32
MAX_SHEET_COLUMNS = 2_000
MAX_PANEL_COLUMNS = 200  # of a table whose measurements stay in its sheet too
MAX_IDAT_BYTES = 30_000_000  # unpacked; twice those of EPIC v2
MAX_LINE_BYTES = 64_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000  # unpacked; a worksheet cannot be streamed


def require_within(place: object, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(
            f"{place}: more than the limit of {limit:,} {things}. "
            f"Keep only the {things} that you need, or split the file."
        )


def require_matrix_within(place: object, features: int, samples: int) -> None:
    require_within(place, features, MAX_FEATURES, "features")
    require_within(place, samples, MAX_SAMPLES, "samples")
    require_within(place, features * samples, MAX_CELLS, "values")
