"""Adds to an installed tree the libraries that it needs and their licence notices, all from Debian's packages.

The C and C++ libraries stay the system's: a process can have only one of each, and the host may need a newer one.
"""

import argparse
import re
import shutil
import tempfile
from pathlib import Path

from private_names import libraries, make_fallback, output, private_library, private_symbol, rename, symbols

SYSTEM_LIBRARY = re.compile(r"(libc|libm|libstdc\+\+|libgcc_s|ld-linux[-\w]*)\.so\.\d+")
# LLVM 15 asks terminfo whether it may print in colour, and krn never has it print. So it is told of no terminal.
NO_TERMINFO = """extern "C" {
int setupterm(const char *, int, int *) { return -1; }
int tigetnum(const char *) { return -1; }
void *set_curterm(void *) { return nullptr; }
int del_curterm(void *) { return 0; }
}"""


def link_llvm(library: Path, original: Path, users: list[Path], compiler: list[str], archives: list[Path]) -> None:
    """Links only what the users reach. Debian's libLLVM is over twice the size, and needs many other libraries."""
    wanted = symbols(original, "--defined-only") & set().union(*map(symbols, users))
    [version] = set(re.findall(r"@@(\S+)", output("nm", "--dynamic", "--defined-only", original)))
    with tempfile.TemporaryDirectory() as folder:
        script, terminfo = Path(folder, "script"), Path(folder, "terminfo.cpp")
        terminfo.write_text(NO_TERMINFO)
        names = sorted(wanted - {version})
        exports = f"{version} {{ global: {';'.join(names)}; local: *; }};"
        script.write_text(f"EXTERN({' '.join(names)}) VERSION {{ {exports} }}")
        output(*compiler, "-shared", "-fPIC", "-s", "-o", library, script, terminfo,
               "-Wl,--start-group", *archives, "-Wl,--end-group",
               f"-Wl,-soname,{library.name},--gc-sections,--no-undefined,--undefined-version,--as-needed",
               "-Wl,-Bsymbolic-functions,--hash-style=gnu,--build-id=sha1,-z,nodelete")


def copy_notices(folder: Path, files: list[Path]) -> None:
    folder.mkdir()
    for file in files:
        package = output("dpkg-query", "--search", file.resolve()).split(":")[0]
        notice = Path(shutil.copy(f"/usr/share/doc/{package}/copyright", folder / package))
        for licence in re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text()):
            shutil.copy(licence, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("bin", "lib", "doc", "llvm-config", "llvm", "translator", "sleef", "loader"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--compiled-in", type=Path, nargs="+", required=True, help="a file of each other package")
    parser.add_argument("--compiler", required=True, help="with its options for linking")
    given = parser.parse_args()

    def find(library: str) -> Path:
        return Path(output(*compiler, f"-print-file-name={library}").strip())

    compiler = given.compiler.split()
    ours = [file for file in [*given.bin.iterdir(), *given.lib.glob("*.so*")] if not file.is_symlink()]
    originals = [given.llvm, given.translator, given.sleef, given.loader]
    names = {soname: private_library(soname) for library in originals for soname in libraries(library, "SONAME")}
    llvm, translator, sleef, loader = copies = [given.lib / name for name in names.values()]
    for original, copy in zip(originals[1:], copies[1:]):
        shutil.copy(original, copy)
    compressors = [find("libz.a"), find("libzstd.a")]
    archives = sorted(Path(output(given.llvm_config, "--libdir").strip()).glob("libLLVM*.a"))
    link_llvm(llvm, given.llvm, [*ours, translator], compiler, archives + compressors)
    make_fallback(loader)

    # The C functions of SLEEF and of the loader are interfaces, which are looked up by name.
    defined = set().union(*(symbols(copy, "--defined-only") for copy in copies))
    private = {name for name in defined - symbols(find("libstdc++.so")) if re.match("_Z|LLVM[A-Z]|llvm_", name)}
    renamed = {name: private_symbol(name) for name in private}
    for file in ours + copies:
        rename(file, renamed if file == loader else renamed | names)
        for needed in libraries(file, "NEEDED"):
            if needed not in names.values() and not SYSTEM_LIBRARY.fullmatch(needed):
                raise RuntimeError(f"{file} needs {needed}, which is not in the archive")
    copy_notices(given.doc / "licences", originals + compressors + given.compiled_in)


if __name__ == "__main__":
    main()
