"""One IDAT file of version 3: what the scanner saw in one colour. Planning imports this."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ibd_assets.core.errors import InputError
from ibd_assets.readers import limits
from ibd_assets.readers.text import unpacked

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_COUNT, _ADDRESSES, _SDS, _MEANS, _BEADS = 1000, 102, 103, 104, 107
_RUN_LOG, _SLIDE, _POSITION = 300, 402, 404
_TEXTS_IN_A_LOG_ENTRY = 5
_HEAD_BYTES = 4096


@dataclass(frozen=True)
class Idat:
    addresses: NDArray[np.int32]
    means: NDArray[np.uint16]
    sds: NDArray[np.uint16]
    beads: NDArray[np.uint8]
    slide: str
    position: str


def count_addresses(path: Path) -> int:
    """From the file's start alone."""
    with unpacked(path) as file, _whole(path):
        head = file.read(_HEAD_BYTES)
        at = _offsets(path, head)[_COUNT]
        if at + 4 > len(head):
            head += file.read(min(at + 4, limits.MAX_IDAT_BYTES))
        return int(struct.unpack_from("<I", head, at)[0])


def read_idat(path: Path) -> Idat:
    import numpy as np

    with unpacked(path) as file:
        data = file.read(limits.MAX_IDAT_BYTES + 1)
    if len(data) > limits.MAX_IDAT_BYTES:
        raise InputError(f"{path}: this is far larger than an IDAT file of a methylation array.")
    with _whole(path):
        offsets = _offsets(path, data)
        data[max(offsets.values())]
        if at := offsets.get(_RUN_LOG):  # a scanner writes it last
            _texts(data, at + 4, struct.unpack_from("<I", data, at)[0] * _TEXTS_IN_A_LOG_ENTRY)
        [count] = struct.unpack_from("<I", data, offsets[_COUNT])
        slide, position = (
            _texts(data, offsets[code], 1)[0] if code in offsets else ""
            for code in (_SLIDE, _POSITION)
        )
        return Idat(
            np.frombuffer(data, "<i4", count, offsets[_ADDRESSES]),
            np.frombuffer(data, "<u2", count, offsets[_MEANS]),
            np.frombuffer(data, "<u2", count, offsets[_SDS]),
            np.frombuffer(data, "u1", count, offsets[_BEADS]),
            slide,
            position,
        )


@contextmanager
def _whole(path: Path) -> Iterator[None]:
    try:
        yield
    except struct.error, LookupError, ValueError, OverflowError:
        raise InputError(
            f"{path}: the IDAT file is truncated or damaged. Copy or download it again."
        ) from None


def _offsets(path: Path, data: bytes) -> dict[int, int]:
    if not b"IDAT".startswith(data[:4]):
        raise InputError(f"{path}: this is not an IDAT file. Copy or download it again.")
    version, n_fields = struct.unpack_from("<qI", data, 4)
    if version != 3:
        raise InputError(
            f"{path}: this IDAT file has version {version}, and methylation arrays have 3. "
            "Supply the files of a methylation array."
        )
    return dict(struct.unpack_from("<HQ", data, 16 + 10 * field) for field in range(n_fields))


def _texts(data: bytes, at: int, count: int) -> list[str]:
    """Each follows its length, which comes in groups of 7 bits, the lowest first."""
    texts = []
    for _ in range(count):
        length = 0
        for shift in range(0, 35, 7):
            byte, at = data[at], at + 1
            length |= (byte & 0x7F) << shift
            if byte < 0x80:
                break
        texts.append(struct.unpack_from(f"{length}s", data, at)[0].decode(errors="replace"))
        at += length
    return texts
