"""Values that wait on disk."""

import pickle
from contextlib import suppress
from tempfile import TemporaryFile, gettempdir
from threading import Lock
from typing import IO, Any
from weakref import finalize

from lz4 import block

from samewise.core.errors import SamewiseError


def compressed(value: Any) -> bytes:
    data: bytes = block.compress(pickle.dumps(value, protocol=5), "fast", acceleration=4)
    return data


def restored(data: bytes) -> Any:
    return pickle.loads(block.decompress(data))


def _close(file: IO[bytes]) -> None:
    # On a full disk, closing tries once more to write.
    with suppress(OSError):
        file.close()


class Spool:
    """A temporary file without a name: nobody else can open it, and it goes however we end."""

    def __init__(self) -> None:
        self._file, self._lock = TemporaryFile(), Lock()  # noqa: SIM115
        finalize(self, _close, self._file)

    def put(self, value: Any) -> slice:
        """Store a value, and say where."""
        data = compressed(value)
        with self._lock:
            start = self._file.seek(0, 2)
            try:
                self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise SamewiseError(
                    f"Cannot write a temporary file in {gettempdir()}: {error.strerror}. Set "
                    "TMPDIR to a folder with more space, or use a cluster with --engine spark."
                ) from error
            return slice(start, self._file.tell())

    def get(self, place: slice) -> Any:
        with self._lock:
            self._file.seek(place.start)
            data = self._file.read(place.stop - place.start)
        return restored(data)
