"""Renames the libraries and the symbols of an ELF file in place, so that they meet no others in a host's process.

No new name is longer than the old one, and a symbol's has the same GNU hash, so only the table of strings changes.
(patchelf renames symbols from version 0.18 on, and Debian 12 has 0.14.)
"""

import re
import struct
import subprocess
from pathlib import Path

DT_SONAME, DT_AUXILIARY = 14, 0x7FFFFFFD


def output(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def private_library(soname: str) -> str:
    """libsleef.so.3 becomes libsleef-k.so."""
    return re.sub(r"\.so\..+", "-k.so", soname)


def private_symbol(name: str) -> str:
    """The hash of a name is 33 times that of all but its last character, plus that character."""
    return chr(ord(name[0]) + 1) + chr(ord(name[1]) - 33) + name[2:]


def symbols(file: Path, *options: str) -> set[str]:
    lines = output("nm", "--dynamic", "--just-symbols", *options, file).split()
    return {line.split("@")[0] for line in lines}


def libraries(file: Path, tag: str) -> list[str]:
    return re.findall(rf"\({tag}\).*\[(.+)\]", output("readelf", "--dynamic", file))


def section(file: Path, name: str) -> slice:
    [(offset, size)] = re.findall(rf" {re.escape(name)} +\w+ +\w+ (\w+) (\w+)", output("readelf", "-SW", file))
    return slice(int(offset, 16), int(offset, 16) + int(size, 16))


def rename(file: Path, names: dict[str, str]) -> None:
    def names_in_use() -> set[str]:
        return symbols(file) | set(libraries(file, "NEEDED"))

    expected = {names.get(name, name) for name in names_in_use()}
    data, table = bytearray(file.read_bytes()), section(file, ".dynstr")
    strings = data[table].decode().split("\0")
    data[table] = "\0".join(names.get(old, old).ljust(len(old), "\0") for old in strings).encode()
    file.write_bytes(data)
    if wrong := expected ^ names_in_use():  # A linker may store one string as the end of another.
        raise RuntimeError(f"{file}: cannot rename {sorted(wrong)}")


def make_fallback(library: Path) -> None:
    """Makes the library an auxiliary filter on its own former name: if the system has a library of that name, the
    dynamic linker loads it and takes every symbol from there."""
    data, table = bytearray(library.read_bytes()), section(library, ".dynamic")
    tags = [tag for tag, _ in struct.iter_unpack("qQ", data[table])]
    struct.pack_into("q", data, table.start + tags.index(DT_SONAME) * struct.calcsize("qQ"), DT_AUXILIARY)
    library.write_bytes(data)
