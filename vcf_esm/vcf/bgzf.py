"""Writing BGZF on several threads, which no Python binding of htslib offers for a stream of bytes."""

import struct
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO

from isal import isal_zlib

_BLOCK_START = bytes.fromhex("1f8b08040000000000ff060042430200")
END_MARKER = _BLOCK_START + bytes.fromhex("1b0003000000000000000000")
_BLOCK_BYTES = 0xFF00
_TASK_BYTES = 32 * _BLOCK_BYTES


def is_bgzf(start: bytes) -> bool:
    return start[:4] == _BLOCK_START[:4] and start[12:14] == b"BC"


def _compress(data: bytes) -> bytes:
    parts = []
    for start in range(0, len(data), _BLOCK_BYTES):
        block = memoryview(data)[start : start + _BLOCK_BYTES]
        packed = isal_zlib.compress(block, wbits=-15)
        size = struct.pack("<H", len(_BLOCK_START) + len(packed) + 9)
        parts += [_BLOCK_START, size, packed, struct.pack("<II", isal_zlib.crc32(block), len(block))]
    return b"".join(parts)


class BgzfWriter:
    """The bytes that come out depend neither on the threads nor on how the input is divided."""

    def __init__(self, stream: BinaryIO, threads: int) -> None:
        self._stream = stream
        self._helpers = threads - 1
        self._pool = ThreadPoolExecutor(max(1, self._helpers))
        self._running: deque[Future[bytes]] = deque()
        self._waiting = bytearray()

    def write(self, data: bytes) -> None:
        self._waiting += data
        while len(self._waiting) >= _TASK_BYTES:
            self._submit()
            self._drain(4 * self._helpers)

    def finish(self) -> None:
        """Only a complete file gets the end marker."""
        self._submit()
        self._drain(0)
        self._stream.write(END_MARKER)

    def _submit(self) -> None:
        self._running.append(self._pool.submit(_compress, bytes(self._waiting[:_TASK_BYTES])))
        del self._waiting[:_TASK_BYTES]

    def _drain(self, leaving: int) -> None:
        while len(self._running) > leaving:
            self._stream.write(self._running.popleft().result())
