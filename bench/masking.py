"""How many secrets are masked, and how much else: python -m bench.masking [FOLDER ...]

The sets are in `masking_sets/`. A model wrote them, and the same model wrote the rules that they measure.

- `tuning.toml` and `held-out.toml` have hard lines, with and without a secret.
- `formats.toml` has a sample of each format in the lists of gitleaks and detect-secrets.

A secret stands between ⟦ and ⟧. Values are made from a seed, so that no scanner takes these files for a leak: `{h32}`
is 32 characters of the alphabet `h` in `ALPHABETS`, and `{uuid}` is a UUID.

Each FOLDER holds packages, as `site-packages` and `/usr/share/doc` do. A package's name decides its half. Every mask
in the files is listed, since only a reader can tell a false one from a documented example of a real secret.
"""

import argparse
import gzip
import random
import re
import string
import tomllib
import uuid
import zlib
from collections.abc import Iterator
from pathlib import Path

from bench.measuring import print_row
from cm_core.text.privacy import secrets

SETS = Path(__file__).parent / "masking_sets"

_ALPHANUMERIC = string.ascii_letters + string.digits
ALPHABETS = {
    "a": _ALPHANUMERIC,
    "b": _ALPHANUMERIC + "+/",
    "u": _ALPHANUMERIC + "_-",
    "p": _ALPHANUMERIC + string.digits + "!#%*+",
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + string.digits,
    "w": string.ascii_letters,
    "B": string.ascii_uppercase + "234567",
    "h": "0123456789abcdef",
    "d": string.digits,
}
_SECRET = re.compile("⟦(.*?)⟧", re.DOTALL)
# A format counts as covered if this many of its samples are masked.
_SAMPLES = 20
_MIN_MASKED_SAMPLES = 19

_FILES_PER_PACKAGE = 60
_MAX_FILE_BYTES = 200_000


def lines_of(name: str) -> dict[str, list[str]]:
    return tomllib.loads((SETS / f"{name}.toml").read_text())


def formats() -> dict[str, dict[str, str]]:
    """The sample of each format, by its list and its name there."""
    return tomllib.loads((SETS / "formats.toml").read_text())


def filled(template: str, seed: int = 0) -> str:
    chance = random.Random(f"{template} {seed}")

    def make(gap: re.Match[str]) -> str:
        if gap[0] == "{uuid}":
            return str(uuid.UUID(int=chance.getrandbits(128), version=4))
        return "".join(chance.choices(ALPHABETS[gap[1]], k=int(gap[2])))

    return re.sub(r"\{uuid\}|\{([A-Za-z])(\d+)\}", make, template)


def unmarked(marked: str) -> str:
    return _SECRET.sub(r"\1", marked)


def is_masked(marked: str) -> bool:
    """Whether no letter or digit of any marked secret is left."""
    text = unmarked(marked)
    hidden: set[int] = set()
    for secret in secrets.find(text):
        hidden.update(range(secret.start, secret.end))
    for match in _SECRET.finditer(marked):
        start = len(unmarked(marked[: match.start()]))
        if any(character.isalnum() and start + at not in hidden for at, character in enumerate(match[1])):
            return False
    return True


def is_covered(template: str) -> bool:
    return sum(is_masked(filled(template, seed)) for seed in range(_SAMPLES)) >= _MIN_MASKED_SAMPLES


def _measure_lines(name: str, *, lists_mistakes: bool) -> None:
    lines = lines_of(name)
    missed = [line for line in lines["secrets"] if not is_masked(filled(line))]
    masked = [line for line in lines["harmless"] if secrets.find(filled(line))]
    print_row(name, f"{len(missed)} of {len(lines['secrets'])}", f"{len(masked)} of {len(lines['harmless'])}")
    if lists_mistakes:
        for line in missed + masked:
            print("   ", repr(filled(line)))


def _measure_formats() -> None:
    print_row("List", "Formats covered", "Left out")
    for name, samples in formats().items():
        left_out = [format_name for format_name, template in samples.items() if not is_covered(template)]
        print_row(name, f"{len(samples) - len(left_out)} of {len(samples)}", ", ".join(left_out))


def _half_of(package: Path) -> str:
    """Goes by the start of the name, so that a package stays with its metadata and with its other versions."""
    stem = re.split(r"[-_.\d]", package.name.lower().lstrip("_"))[0]
    return "held-out" if zlib.crc32(stem.encode()) % 2 else "tuning"


def _texts_in(package: Path) -> Iterator[tuple[Path, str]]:
    """A sample of the package's text files."""
    files = [file for file in sorted([package, *package.rglob("*")]) if file.is_file() and file.suffix != ".pyc"]
    random.Random(package.name).shuffle(files)
    for file in files[:_FILES_PER_PACKAGE]:
        if file.stat().st_size > _MAX_FILE_BYTES:
            continue
        data = file.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
        if data.strip() and b"\0" not in data:
            yield file, data[:_MAX_FILE_BYTES].decode(errors="replace")


def _measure_files(folders: list[Path], half: str) -> None:
    packages = []
    for folder in folders:
        packages += [package for package in sorted(folder.iterdir()) if _half_of(package) == half]
    seen = set()
    masked_files = 0
    for package in packages:
        for file, text in _texts_in(package):
            if hash(text) in seen:
                continue
            seen.add(hash(text))
            found = secrets.find(text)
            masked_files += bool(found)
            for secret in found:
                before = text[max(0, secret.start - 50) : secret.start]
                print(f"    {file}: {before!r} ⟦{text[secret.start : secret.end][:50]!r}⟧")
    print_row(half, f"{masked_files} of {len(seen)} files have a mask")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--tuning", action="store_true", help="leave out what is held out, and list the mistakes")
    arguments = parser.parse_args()
    halves = ["tuning"] if arguments.tuning else ["tuning", "held-out"]
    print_row("Lines", "Secrets missed", "Harmless lines masked")
    for half in halves:
        _measure_lines(half, lists_mistakes=arguments.tuning)
    _measure_formats()
    if arguments.folders:
        for half in halves:
            _measure_files(arguments.folders, half)


if __name__ == "__main__":
    main()
