"""Downloads that are cached and retried, and that leave a whole file or none."""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch
import requests

from ibd_assets.config.cohort import Source
from ibd_assets.core.errors import InputError

RETRIES = 3
_TIMEOUT_SECONDS = 60


class NotFoundError(InputError):
    """The server has no such file, so asking again is of no use."""


def download(url: str, target: Path, read: Callable[[Source], object]) -> Path:
    """`target`, fetched unless it is there. A file that `read` refuses counts as cut short."""

    def attempt(url: str, draft: str, _: object) -> None:
        print(f"Downloading {url}", file=sys.stderr)
        Path(draft).unlink()  # made anew, it is as readable to colleagues as any other file
        try:
            pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=1 << 20)(url, draft, None)
            read(Source(Path(draft)))
        except requests.HTTPError as error:
            if error.response is not None and error.response.status_code == 404:
                raise NotFoundError(f"{url}: the server has no such file.") from None
            raise
        except InputError as error:
            raise ValueError(str(error).removeprefix(f"{draft}: ")) from None

    pooch.get_logger().setLevel("WARNING")
    files = pooch.Pooch(
        target.parent, "", {target.name: None}, {target.name: url}, retry_if_failed=RETRIES
    )
    try:
        return Path(files.fetch(target.name, downloader=attempt))
    except (requests.RequestException, ValueError) as error:
        cause = "no connection" if isinstance(error, requests.ConnectionError) else error
        raise InputError(
            f"{url}: the download failed {RETRIES + 1} times ({cause}), and nothing was kept. Try "
            "again later, or fetch the file by other means and name that."
        ) from None


def derive(target: Path, write: Callable[[Path], object]) -> None:
    """Unless `target` is there, `write` makes a draft of it. Downloads beside that are not kept."""
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
        write(draft := Path(scratch, target.name))
        draft.replace(target)
