"""A Windows PC with no Python and no Excel, as far as Wine can be one.

    with WindowsPC(folder) as pc:
        pc.run("cmd", "/c", "ver")

`PYTHONPATH=tests python -m support.wine` fetches a Windows Python and wheels into build/windows.
"""

import os
import runpy
import shutil
import subprocess
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Self

ROOT = Path(__file__).parents[2]
FETCHED = ROOT / "build" / "windows"
PYTHON, WHEELS = FETCHED / "python", FETCHED / "wheels"
PYTHON_VERSION = "3.12"
USER = "Zoë van Dijk"
LINKER = "x86_64-w64-mingw32-ld"
SECONDS_ALLOWED = 300  # for any one program


def missing() -> str | None:
    """Why Windows programs cannot run here, if they cannot."""
    if shutil.which("wine") and shutil.which(LINKER) and any(WHEELS.glob("xlwings-*.whl")):
        return None
    return (
        "needs Wine (wine, wine64 and binutils-mingw-w64-x86-64), and a Windows Python from "
        "'PYTHONPATH=tests python -m support.wine', which needs micromamba"
    )


def _download_script() -> dict:
    return runpy.run_path(str(ROOT / "scripts/windows_download.py"))


def fetch() -> None:
    if not (PYTHON / "python.exe").exists():
        create = ["micromamba", "create", "--quiet", "--yes", "--platform", "win-64"]
        places = ["--root-prefix", FETCHED / "mamba", "--prefix", PYTHON]
        packages = ["--channel", "conda-forge", f"python={PYTHON_VERSION}"]
        subprocess.run([*create, *places, *packages], check=True, timeout=2 * SECONDS_ALLOWED)
    shutil.rmtree(WHEELS, ignore_errors=True)
    _download_script()["gather_wheels"](WHEELS, PYTHON_VERSION)


def gather_wheels(folder: Path) -> Path:
    """The fetched wheels, with ours built from the source as it is now."""
    _download_script()["gather_wheels"](folder, PYTHON_VERSION, WHEELS)
    return folder


def build_download(folder: Path) -> Path:
    """The Windows download of the source as it is now."""
    return _download_script()["build"](PYTHON, folder, WHEELS)


class WindowsPC:
    """Paths are this system's, except where they are given as text."""

    def __init__(self, folder: Path) -> None:
        self.drive_c = folder / "drive_c"
        self.home = self.drive_c / "users" / USER
        self.addin = self.home / "AppData/Roaming/Microsoft/Excel/XLSTART/jointutility.xlam"
        self.program = self.home / "AppData/Local/Programs/jointutility"
        self.python = self.program / "python/python.exe"
        self.unzipped = self.home / "Downloads" / "Études (2) & more"
        self.temp = self.home / "Temp"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "USER": USER,
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(folder),
            "WINEARCH": "win64",
            "WINEDEBUG": "-all",
            # Wine's WMI crashes under Python's `platform`, and its C library is too old for numpy.
            "WINEDLLOVERRIDES": (
                "mscoree,mshtml,wbemprox,winedbg.exe,winemenubuilder.exe=;ucrtbase=n,b"
            ),
        }

    def __enter__(self) -> Self:
        self.drive_c.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._quietly("wineboot", "--init")
            self._quietly("wine", "winecfg", "-v", "win10")
            self._stop()  # COM hangs under the server that made the PC
            self._supply_random_numbers()
            for link in filter(Path.is_symlink, list(self.home.iterdir())):  # such as Documents
                link.unlink()
                link.mkdir()
            self._quietly("wineserver", "--persistent")
            self._quietly("wineboot")
        except BaseException:
            self._stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        shutil.rmtree(self.drive_c.parent, ignore_errors=True)  # it takes a gigabyte

    def _quietly(self, *command: str) -> None:
        """Wine's own services outlive the command, and would hold a pipe open."""
        nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(command, env=self.environment, timeout=SECONDS_ALLOWED, **nowhere)

    def _stop(self) -> None:
        """End this PC's programs, and no other's."""
        self._quietly("wineserver", "--kill")
        self._quietly("wineserver", "--wait")

    def _supply_random_numbers(self) -> None:
        """Wine 8 lacks a library that every Rust extension imports. An older call does its job."""
        library = self.drive_c / "windows/system32/bcryptprimitives.dll"
        if not library.exists():
            exports = self.drive_c / "bcryptprimitives.def"
            exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
            subprocess.run([LINKER, "--shared", "-e", "0", "-o", library, exports], check=True)

    def windows_path(self, path: Path) -> str:
        if path.is_relative_to(self.drive_c):
            return str(PureWindowsPath("C:/", path.relative_to(self.drive_c)))
        return str(PureWindowsPath("Z:", path))

    def own_path(self, windows_path: str) -> Path:
        drive, *parts = PureWindowsPath(windows_path).parts
        return Path(self.drive_c if drive.upper() == "C:\\" else "/", *parts)

    def command(self, *words: object) -> list[str]:
        return ["wine", *(self.windows_path(w) if isinstance(w, Path) else str(w) for w in words)]

    def run(self, *words: object, cwd: Path | None = None, **variables: str):
        """Run a program to its end, pressing Enter at any pause. Errors are in `stdout` too."""
        done = self._run_once(words, cwd, variables)
        # On a busy machine Wine now and then fails to start a program at all.
        never_started = "ShellExecuteEx failed: Internal error" in done.stdout
        return self._run_once(words, cwd, variables) if never_started else done

    def _run_once(self, words, cwd, variables):
        return subprocess.run(
            self.command(*words),
            cwd=cwd or self.home,
            env=self.environment | variables,
            input="\n",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS_ALLOWED,
        )

    @contextmanager
    def registry_value(self, key: str, name: str, value: str | int | bytes) -> Iterator[None]:
        """Set a value for a while."""
        kind = {str: "REG_SZ", int: "REG_DWORD", bytes: "REG_BINARY"}[type(value)]
        data, earlier = value.hex() if isinstance(value, bytes) else value, self.temp / "key.reg"
        existed = self.run("reg", "export", key, earlier, "/y").returncode == 0
        self.run("reg", "add", key, "/v", name, "/t", kind, "/d", data, "/f").check_returncode()
        saved = earlier.read_bytes() if existed else None
        try:
            yield
        finally:
            self.run("reg", "delete", key, "/v", name, "/f")
            if saved:
                earlier.write_bytes(saved)
                self.run("reg", "import", earlier)
            earlier.unlink(missing_ok=True)

    def double_click(self, script: Path):
        return self.run("cmd", "/c", script.name, cwd=script.parent)

    def jointutility(self, *arguments: object, **options):
        """Run the installed command line."""
        return self.run(self.python, "-m", "jointutility", *arguments, **options)

    def unzip(self, download: Path) -> None:
        with zipfile.ZipFile(download) as archive:
            archive.extractall(self.unzipped)

    def install(self, download: Path) -> None:
        self.unzip(download)
        done = self.double_click(self.unzipped / "Install.cmd")
        assert done.returncode == 0, done.stdout


if __name__ == "__main__":
    fetch()
