"""A backup: a zip file of the ship's files, and a manifest that lists them. It may be encrypted.

Nothing is compressed: most of a large ship is random identifiers, which take long and gain little.
"""

import os
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated, cast
from zipfile import BadZipFile, ZipFile

from pydantic import AfterValidator, BaseModel, Field, NonNegativeInt

from pratique_gateway.errors import InputError
from pratique_gateway.store.database import MIGRATIONS
from pratique_gateway.store.encryption import Encrypting, decrypted

FORMAT = 1
MANIFEST = "pratique-backup.json"
_MAX_MANIFEST_BYTES = 2**20
_PIECE_BYTES = 2**20


def is_safe(name: str) -> bool:
    """Inside the folder, and nothing hidden, as a shell's or a login's settings would be."""
    return name.isprintable() and all(part and part[0] != "." for part in name.split("/"))


def _checked(name: str) -> str:
    if not is_safe(name):
        raise ValueError("unsafe path")
    return name


class Version(BaseModel):
    """What every later format must keep."""

    format: int
    schema_version: int


class Manifest(Version):
    time: int = Field(ge=0, lt=2**36)
    #: Each one's size.
    files: dict[Annotated[str, AfterValidator(_checked)], NonNegativeInt]


def write(path: Path, files: Mapping[str, Path], time: int, passphrase: str | None) -> None:
    """It is read back and checked. With a passphrase, nothing reaches the disk in the clear."""
    if passphrase is None:
        with new_file(path) as file:
            _pack(file, files, time)
        verify(path)
        return
    with new_file(path) as file:
        stream = Encrypting(file, passphrase)
        _pack(cast(IO[bytes], stream), files, time)
        stream.finish()
    for _ in decrypted(path, passphrase):
        pass


def _pack(file: IO[bytes], files: Mapping[str, Path], time: int) -> None:
    with ZipFile(file, "w") as archive:
        for name, source in files.items():
            with source.open("rb") as content, archive.open(name, "w", force_zip64=True) as member:
                shutil.copyfileobj(content, member, _PIECE_BYTES)
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        manifest = Manifest(format=FORMAT, schema_version=len(MIGRATIONS), time=time, files=sizes)
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))


def decrypt(source: Path, target: Path, passphrase: str) -> None:
    with new_file(target) as file:
        file.writelines(decrypted(source, passphrase))


def manifest_of(path: Path) -> Manifest:
    with _opened(path) as archive:
        if MANIFEST not in archive.namelist():
            raise InputError("The file is not a backup of a ship.")
        with archive.open(MANIFEST) as member:
            text = member.read(_MAX_MANIFEST_BYTES)
        version = Version.model_validate_json(text)
        if version.format > FORMAT or version.schema_version > len(MIGRATIONS):
            raise InputError("The backup was made by a newer pratique. Upgrade to restore it.")
        return Manifest.model_validate_json(text)


def verify(path: Path, unpack_into: Path | None = None) -> None:
    """Only what the manifest lists is unpacked, and only as plain, private files."""
    manifest = manifest_of(path)
    with _opened(path) as archive:
        for name, size in manifest.files.items():
            if archive.getinfo(name).file_size != size:
                raise ValueError("wrong size")
            with archive.open(name) as member:  # reading to its end checks its CRC-32
                if unpack_into is None:
                    while member.read(_PIECE_BYTES):
                        pass
                else:
                    (unpack_into / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    with new_file(unpack_into / name) as file:
                        shutil.copyfileobj(member, file, _PIECE_BYTES)


def sync(folder: Path) -> None:
    """Make its list of names durable."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    # RuntimeError is a password or a compression that we never use.
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError) as error:
        raise InputError("The file is damaged, or is not a backup of a ship.") from error


@contextmanager
def new_file(path: Path) -> Iterator[IO[bytes]]:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
