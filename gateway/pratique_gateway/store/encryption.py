"""Files in the age format (age-encryption.org/v1), under a passphrase. None is held in memory."""

from collections.abc import Iterator
from io import RawIOBase
from pathlib import Path
from typing import IO, Any

from age_rt import CHUNK_SIZE, AgeDecoder, AgeEncoder, DecodeError, iter_decode_callable

from pratique_gateway.errors import InputError

_FIRST_LINE = b"age-encryption.org/v1\n"


def is_encrypted(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_FIRST_LINE)) == _FIRST_LINE


class Encrypting(RawIOBase):
    """Passes on what is written to it, encrypted. The file is whole only after `finish`."""

    def __init__(self, file: IO[bytes], passphrase: str) -> None:
        self._file, self._encoder = file, AgeEncoder.from_passphrase(passphrase)
        self._waiting = bytearray()
        file.write(self._encoder.get_header())

    def write(self, data: Any) -> int:
        self._waiting += data
        # The last chunk is marked as such and may not be empty, so a full one waits for more.
        while len(self._waiting) > CHUNK_SIZE:
            self._file.write(self._encoder.encode_chunk(bytes(self._waiting[:CHUNK_SIZE])))
            del self._waiting[:CHUNK_SIZE]
        return len(data)

    def finish(self) -> None:
        self._file.write(self._encoder.encode_chunk(bytes(self._waiting), is_final=True))


def decrypted(path: Path, passphrase: str) -> Iterator[bytes]:
    """Piece by piece. Each is authenticated, so reading to the end checks the whole file."""
    fault = "The passphrase does not open {}. It is wrong, or the file is damaged."
    with path.open("rb") as file:
        try:
            for piece in iter_decode_callable(file.read, AgeDecoder(passphrase)):
                fault = "{} is damaged."
                yield piece
        except (DecodeError, ValueError) as error:
            raise InputError(fault.format(path)) from error
