"""Finds the paths that a text names, such as `src/app.py` in "The retry is in ./src/app.py:41."

This goes by their looks alone. Whether a repository has or had such a file is asked later, so a word that is wrongly
taken for a path costs a look-up, and no more.
"""

import re
import unicodedata
from collections.abc import Iterator

# An ingested listing can name thousands of files, and is not about each of them.
MOST_PATHS = 100
_MOST_CHARACTERS_READ = 100_000
_LONGEST_PATH = 400

# An ending that makes a word a file's name even without a folder or backticks.
_EXTENSIONS = """
    adoc astro avsc bash bat bazel bzl c cc cfg cjs clj cmake conf cpp cs csproj css csv cts cu cxx dart dockerfile
    ejs elm env erb erl ex exs feature fish fs gemspec gif go gql gradle graphql groovy h hbs hcl hpp hs htm html ico
    ini ipynb j2 java jinja jl jpeg jpg js json json5 jsonc jsonl jsx kt kts less lock lua md mdx mjs mk ml mod mts nix
    pdf php pl plist png po prisma properties proto ps1 py pyi pyx rake rb rs rst sass sbt scala scss sh sln sol sql
    sum svelte svg swift tex tf tfvars tmpl toml tpl ts tsv tsx txt vue xaml xml yaml yml zig zsh
"""
_NAMES_WITHOUT_EXTENSION = """
    Brewfile CHANGELOG CODEOWNERS Caddyfile Containerfile Dockerfile Gemfile Jenkinsfile Justfile LICENSE Makefile
    Pipfile Procfile Rakefile Vagrantfile gradlew justfile
"""
# Without backticks, two words with a slash between them are a path only if the first is one of these.
_USUAL_FOLDERS = """
    app apps assets backend bench bin cmd components conf config crates deploy doc docs examples frontend infra internal
    lib libs migrations modules packages pkg public script scripts services spec src static templates test tests tools
    vendor
"""
# Products that are named like a file.
_PRODUCTS = """
    alpine angular backbone chart d3 discord ember express knockout leaflet moment nest next node nuxt p5 pdf react
    solid three video vue
"""
_NO_FILES = ("d.h", "D.h", "process.env", "import.meta.env")
# Where projects lie on a disk.
_USUAL_ROOTS = ("~", "Users", "home", "mnt", "opt", "private", "root", "srv", "tmp", "var", "work", "workspace")
_KNOWN_EXTENSIONS = frozenset(_EXTENSIONS.split())
_KNOWN_NAMES = frozenset(_NAMES_WITHOUT_EXTENSION.split())
_KNOWN_FOLDERS = frozenset(_USUAL_FOLDERS.split())
_PRODUCT_NAMES = frozenset(f"{product}.js" for product in _PRODUCTS.split())

_CODE_SPAN = r"`([^`\n]+)`"
_ADDRESS = r"(?<![\w+.-])(?:(?!file:)[a-zA-Z][\w+.-]*://|www\.|[\w.-]+@[\w.-]+:(?!\d))[^\s<>`\"')\]]*"
# Round and square brackets belong to a word, since web frameworks name files `app/(shop)/[id]/page.tsx`.
_WORD = r"[^\s`\"'<>{}|,;=!?„“”‘’‚«»…—–→]+"
# A line, a test or an anchor after the path: `:41`, `:41:7`, `::test_retry`, `#L41`, `(41,7)`.
_PLACE_IN_FILE = r"[:#].*|\(\d+\)?$"
_PART = r"[\w.@+$~\[\]() -]+"
_HOST = r"(?:[\w-]+\.)+(?:com|org|net|io|dev|de|ai|co|edu|gov|eu|uk|ch|at|app|cloud|local|internal)|localhost"
_CLOSING_BRACKETS = {"(": ")", "[": "]"}


def paths_in(text: str) -> list[str]:
    """Returns the paths that a text names, each once and in order.

    A path is returned without `./`, a line number or a slash at its end. One that is absolute stays so.
    """
    text = unicodedata.normalize("NFC", text[:_MOST_CHARACTERS_READ])
    paths: dict[str, None] = {}
    for word, is_code in _words(text):
        if path := _path_of(word, is_code=is_code):
            paths[path] = None
            if len(paths) == MOST_PATHS:
                break
    return list(paths)


def _words(text: str) -> Iterator[tuple[str, bool]]:
    """Yields the words that may be paths, and whether each stands alone in backticks."""
    if "://" in text or "www." in text or "@" in text:
        text = re.sub(_ADDRESS, " ", text).replace("file://", " ")
    # The second half of a Markdown link is a word of its own.
    text = text.replace("](", "] (")
    names = [name for name in _KNOWN_NAMES if name in text]
    for number, piece in enumerate(re.split(_CODE_SPAN, text)):
        is_code_span = number % 2 == 1
        if is_code_span and _is_path_with_spaces(piece):
            yield piece, True
            continue
        tokens = piece.split()
        is_code = is_code_span and len(tokens) == 1
        for token in tokens:
            # Nearly every word of a text ends here, before any pattern is tried.
            if "/" in token or "." in token[:-1] or "\\" in token or (names and any(name in token for name in names)):
                for word in re.findall(_WORD, token):
                    yield word, is_code


def _is_path_with_spaces(code: str) -> bool:
    """Tells `docs/Release notes.md` from a command, such as `python src/app.py` or `scripts/run app.py`."""
    match = re.fullmatch(r"(?:[\w.-]+/)+[A-Z]\w*(?: \w[\w-]*)+(?:/[\w -]+)*\.(\w+)", code)
    return bool(match and match[1] in _KNOWN_EXTENSIONS)


def _path_of(word: str, *, is_code: bool) -> str | None:
    """Returns the path that a word names, in its plain form, or None if the word is no path."""
    if len(word) > _LONGEST_PATH:
        return None
    written = _without_punctuation(word).replace("\\_", "_").replace("\\", "/")
    is_explicit = written.startswith(("./", "../")) or written.endswith("/")
    path = re.sub(r"^(?:\.\.?/)+", "", written).rstrip("/")
    parts = path.removeprefix("/").split("/")
    if not all(_is_part(part) for part in parts):
        return None
    if path.startswith(("/", "~/")):
        is_path = _is_absolute_path(parts)
    elif len(parts) == 1:
        is_path = _is_file_name(path, is_code=is_code) or (is_explicit and _has_letters(path))
    else:
        is_path = _is_relative_path(parts, is_marked=is_code or is_explicit)
    return path if is_path else None


def _without_punctuation(word: str) -> str:
    """Removes what stands around a path in a sentence: brackets, emphasis, a full stop, a line number."""
    # A label before the path, as in `file:src/app.py`.
    if not _starts_with_known_name(word):
        word = re.sub(r"^[(\[*]*[^\W\d]+:(?=[\w./])(?!\d)", "", word)
    word = re.sub(_PLACE_IN_FILE, "", word)
    while True:
        shorter = _without_outer_brackets(word.rstrip(".*").lstrip("*@"))
        if shorter.startswith("_") and shorter.endswith("_") and "." in shorter:
            shorter = shorter[1:-1]
        if shorter == word:
            break
        word = shorter
    # German joins a name to the next word, as in "die config.yaml-Datei".
    compound = re.fullmatch(r"(.+\.(\w+))-[A-ZÄÖÜ]\w+", word)
    if compound and compound[2] in _KNOWN_EXTENSIONS:
        return compound[1]
    return word


def _starts_with_known_name(word: str) -> bool:
    first_letters = re.match(r"[(\[*]*([A-Za-z]+)", word)
    return bool(first_letters and first_letters[1] in _KNOWN_NAMES)


def _without_outer_brackets(word: str) -> str:
    for opening, closing in _CLOSING_BRACKETS.items():
        unclosed = word.count(opening) - word.count(closing)
        if word.startswith(opening) and word.endswith(closing) and unclosed == 0:
            return word[1:-1]
        if word.startswith(opening) and unclosed > 0:
            return word[1:]
        if word.endswith(closing) and unclosed < 0:
            return word[:-1]
    return word


def _is_part(part: str) -> bool:
    return bool(part.strip(".")) and bool(re.fullmatch(_PART, part))


def _has_letters(text: str) -> bool:
    """Whether a text is more than a number, a date or a version."""
    return not re.fullmatch(r"[vV]?[\d./x_-]*", text)


def _has_known_ending(name: str) -> bool:
    """Whether a name is that of a file beyond doubt, such as `app.py` or `Dockerfile.dev`."""
    stem, _, extension = name.rpartition(".")
    if name.partition(".")[0] in _KNOWN_NAMES:
        return True
    return bool(stem) and extension in _KNOWN_EXTENSIONS


def _is_file_name(name: str, *, is_code: bool) -> bool:
    if name.lower() in _PRODUCT_NAMES and not (is_code and name.islower()):
        return False
    if name in _NO_FILES or "@" in name or "(" in name:
        return False
    is_dot_file = re.fullmatch(r"\.[a-z][a-z0-9_.-]{2,}", name) is not None
    if is_dot_file:
        # ".json" is a kind of file, and ".env" is both.
        return name == ".env" or name[1:] not in _KNOWN_EXTENSIONS
    return _has_known_ending(name)


def _is_relative_path(parts: list[str], *, is_marked: bool) -> bool:
    """`is_marked` says that the writer has shown it to be a path: by backticks, by `./`, or by a slash at its end."""
    if re.fullmatch(_HOST, parts[0]) or not _has_letters("/".join(parts)):
        return False
    if any(part.lower() in _PRODUCT_NAMES and not part.islower() for part in parts):
        return False
    if _has_known_ending(parts[-1]) or parts[0] in _KNOWN_FOLDERS:
        return True
    if all(part.isupper() or part.isdigit() for part in parts):
        return False
    if is_marked:
        return True
    has_extension = re.search(r"\w\w\.[a-z]\w{0,9}$", parts[-1]) is not None
    return has_extension or any("_" in part or part.startswith(".") for part in parts)


def _is_absolute_path(parts: list[str]) -> bool:
    """Tells a file from a route, such as /api/users. Only those that lie inside the project count later."""
    if len(parts) == 1 or parts[0] == "api":
        return False
    if parts[0] in _USUAL_ROOTS or _has_known_ending(parts[-1]):
        return True
    return any(part in _KNOWN_FOLDERS for part in parts[1:])
