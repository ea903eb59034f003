"""A file, gzipped or not, as blocks of text."""

import codecs
import gzip
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer
from isal import igzip, isal_zlib

from ibd_assets.core.errors import InputError
from ibd_assets.readers import limits

BLOCK_BYTES = 12_000_000
# Left open, the library takes a lone accent among numbers for any of 90 code pages.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SAMPLE_BYTES = 1 << 22
_MOST_LINES_IN_A_CELL = 200


@contextmanager
def unpacked(path: Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    """The file's bytes. A failure to read them becomes an `InputError`."""
    try:
        with path.open("rb") as file:
            yield igzip.IGzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file. Check its name and folder.") from None
    except EOFError, isal_zlib.error, gzip.BadGzipFile:  # type: ignore[misc]
        raise InputError(
            f"{path}: the gzip file is truncated or damaged. Copy or download it again."
        ) from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a file that can be read.") from None


class TextFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        with unpacked(path) as file:
            self.gzipped = isinstance(file, gzip.GzipFile)
            sample = file.read(_SAMPLE_BYTES)
            if len(sample) == _SAMPLE_BYTES:  # do not end inside a character
                sample = sample[: len(sample.rstrip(bytes(range(128, 256)))) // 4 * 4]
                sample = sample.rstrip(bytes(range(128, 256)))
        # With next to no sample for its guesses at language, the first that decodes is taken.
        match = charset_normalizer.from_bytes(
            sample,
            steps=1,
            chunk_size=1,
            threshold=float("inf"),
            cp_isolation=_ENCODINGS,
            preemptive_behaviour=False,
        ).best()
        if match is None:
            raise self._unreadable()
        self._encoding = match.encoding
        # Passing such bytes on as they are saves a quarter of the time.
        self._ready = (
            self._encoding == "utf_8"
            and not re.search(rb"\r[^\n]", sample[:100_000])
            and b"\n" in sample
        )

    def blocks(self, size: int | None = None) -> Iterator[bytes]:
        """Runs of whole rows as UTF-8, each line ending in LF or CRLF."""
        with unpacked(self.path) as file:
            stream = file if self._ready else io.TextIOWrapper(file, self._encoding)
            while start := self._take(stream.read, size or BLOCK_BYTES):
                parts = [start, self._line(stream.readline)]
                quotes = sum(part.count(b'"') for part in parts if b'"' in part)
                while quotes % 2 and len(parts) < _MOST_LINES_IN_A_CELL:
                    parts.append(self._line(stream.readline))
                    quotes += parts[-1].count(b'"')
                yield b"".join(parts).removeprefix(codecs.BOM_UTF8)

    def lines(self, block: bytes) -> list[str]:
        try:
            return list(io.StringIO(block.decode(), newline=None))
        except UnicodeError:
            raise self._unreadable() from None

    def _take(self, read: Callable[[int], str | bytes], size: int) -> bytes:
        try:
            part = read(size)
        except UnicodeError:
            raise self._unreadable() from None
        part = part.encode() if isinstance(part, str) else part
        if b"\0" in part:
            raise self._unreadable()
        return part

    def _line(self, readline: Callable[[int], str | bytes]) -> bytes:
        line = self._take(readline, limits.MAX_LINE_BYTES + 1)
        limits.require_within(self.path, len(line), limits.MAX_LINE_BYTES, "bytes in a line")
        return line

    def _unreadable(self) -> InputError:
        return InputError(
            f"{self.path}: this is not readable text, or it is damaged. "
            "Save the table as CSV in UTF-8, as xlsx or as Parquet."
        )
