"""Compression. What is stored is JSON under zstd, so reading it runs nothing."""

import threading

import zstandard

MAX_UNPACKED = 1024**3


class _Zstd(threading.local):
    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_zstd = _Zstd()


def compress(data: bytes) -> bytes:
    return _zstd.compressor.compress(data)


def decompress(blob: bytes, decompressor: zstandard.ZstdDecompressor | None = None) -> bytes:
    if not 0 <= zstandard.frame_content_size(blob) <= MAX_UNPACKED:
        raise zstandard.ZstdError("its size is over the limit")
    return (decompressor or _zstd.decompressor).decompress(blob)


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
            3, window_log=reach, hash_log=reach - 1, chain_log=reach - 1, write_content_size=True
        )
        return zstandard.ZstdCompressor(dict_data=dictionary, compression_params=options).compress(
            request
        )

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
