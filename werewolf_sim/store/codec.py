"""Compression. What is stored is JSON under zstd, so reading it runs nothing."""

import os
import struct
import threading

import zstandard

# A blob may take this much memory to read, and a thousand times its own size besides.
_ALLOWANCE, _RATIO = 128 * 1024**2, 1000
_BYTES_FOR_A_VALUE = 100  # Roughly what Python needs for each item of a JSON list or object.
_SKIPPABLE_FRAME = 0x184D2A50


class OversizedError(Exception):
    """A blob that would take far more memory to read than its size suggests."""


class _Zstd(threading.local):
    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_zstd = _Zstd()


def compress(data: bytes) -> bytes:
    return _padded(_zstd.compressor.compress(data), data)


def decompress(blob: bytes, decompressor: zstandard.ZstdDecompressor | None = None) -> bytes:
    """Refuses a small blob that would fill the memory. `compress` never makes one."""
    if not isinstance(blob, bytes):
        raise zstandard.ZstdError("a stored game or exchange is missing")
    limit, size = _ALLOWANCE + _RATIO * len(blob), zstandard.frame_content_size(blob)
    trusted = bool(os.environ.get("WEREWOLF_TRUST_RUN"))
    if size <= limit or trusted:
        data = (decompressor or _zstd.decompressor).decompress(blob)
        if _memory_to_read(data) <= limit or trusted:
            return data
    raise OversizedError(f"{len(blob):,} bytes of it would unpack to {size:,}")


def _memory_to_read(data: bytes) -> int:
    return len(data) + _BYTES_FOR_A_VALUE * (data.count(b",") + data.count(b"["))


def _padded(blob: bytes, data: bytes) -> bytes:
    """Huge and repetitive data gets a frame that zstd skips, to keep it within the ratio."""
    if len(data) * (1 + _BYTES_FOR_A_VALUE) <= _ALLOWANCE:
        return blob
    missing = (_memory_to_read(data) - _ALLOWANCE) // _RATIO - len(blob)
    if missing < 0:
        return blob
    return blob + struct.pack("<II", _SKIPPABLE_FRAME, missing) + bytes(missing)


class RequestChain:
    """Packs each of a game's requests as its difference from earlier ones.

    A prompt repeats the history of the game's last request and the secrets of its own seat's last,
    so with those two as the dictionary the store grows with a game's length, not its square.
    Requests must be unpacked in the order in which they were packed.
    """

    def __init__(self) -> None:
        self._latest = b""
        self._by_seat: dict[int, bytes] = {}

    def pack(self, seat: int, request: bytes) -> bytes:
        dictionary = self._dictionary(seat)
        reach = max(16, (len(dictionary) + len(request)).bit_length())
        options = zstandard.ZstdCompressionParameters.from_level(
            3,
            window_log=reach,
            hash_log=reach - 1,
            chain_log=reach - 1,
            write_content_size=True,
            write_checksum=True,
        )
        compressor = zstandard.ZstdCompressor(dict_data=dictionary, compression_params=options)
        return _padded(compressor.compress(request), request)

    def unpack(self, seat: int, blob: bytes) -> bytes:
        request = decompress(blob, zstandard.ZstdDecompressor(dict_data=self._dictionary(seat)))
        self.advance(seat, request)
        return request

    def advance(self, seat: int, request: bytes) -> None:
        """Take note of a request that is now in the store."""
        self._latest = self._by_seat[seat] = request

    def _dictionary(self, seat: int) -> zstandard.ZstdCompressionDict:
        earlier = self._by_seat.get(seat, b"") + self._latest
        return zstandard.ZstdCompressionDict(
            earlier.ljust(8), dict_type=zstandard.DICT_TYPE_RAWCONTENT
        )
