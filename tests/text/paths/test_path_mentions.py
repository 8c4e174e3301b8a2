import random

import pytest

from cm_core.text.paths.mentions import MOST_PATHS, paths_in

PATHS = [
    "src/billing/invoice.py",
    "invoice.py",
    "docs/api/v2.md",
    ".github/workflows/ci.yml",
    ".env.example",
    "Dockerfile",
    "docker/Dockerfile.dev",
    "pkg/__init__.py",
    "__init__.py",
    "_private.py",
    "app/(shop)/[id]/page.tsx",
    "web/Button.test.tsx",
    "src/größe.py",
    "scripts/deploy",
    "migrations/2026_01_31.sql",
    "/home/ada/shop/src/app.py",
]
WRAPPINGS = ["{}", "`{}`", "({})", '"{}"', "'{}'", "**{}**", "„{}“", "[the code]({})", "(`{}`)", "(see {})"]
PLACES = ["", "", ":41", ":41:7", ":41-50", "::test_retry", "::TestCart::test_tax[de]", "#L41"]
PUNCTUATION = ["", ".", ",", ";", ":", "!", "?", "..."]
NO_PATHS = [
    "and/or",
    "und/oder",
    "TCP/IP",
    "CI/CD",
    "`I/O`",
    "read/write",
    "input/output/error",
    "km/h",
    "24/7",
    "2026/01/31",
    "`2026/01/31`",
    "31.01.2026",
    "v1.2.3",
    "3.11",
    "1.x/2.x",
    "Node.js",
    "Vue.js/React",
    "React/Next.js",
    "ASP.NET",
    "e.g.",
    "z.B.",
    "d.h.",
    "i.e.",
    "u.a.",
    "/api/users",
    "`/api/users/{id}`",
    "/users/42",
    "https://example.com/src/app.py",
    "`https://example.com/docs/a.md`",
    "www.example.org/a/b.html",
    "github.com/ada/shop/blob/main/a.py",
    "git@github.com:ada/shop.git",
    "ada@example.com",
    "example.com",
    "os.path.join",
    "`response.json()`",
    "process.env",
    "src/*.py",
    "*.py",
    ".json",
]


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("The retry is in ./src/http/client.py.", ["src/http/client.py"]),
        ("Die Datei src/kasse.py liest die config.yaml-Datei.", ["src/kasse.py", "config.yaml"]),
        (
            "Run `pytest tests/test_cart.py::test_tax -x`, then `scripts/run app.py`",
            ["tests/test_cart.py", "scripts/run", "app.py"],
        ),
        ("Nothing in `billing/legacy` or vendor/ is edited", ["billing/legacy", "vendor"]),
        ("See `docs/Release notes.md`", ["docs/Release notes.md"]),
        (r"On Windows it is src\app\main.py", ["src/app/main.py"]),
        ("file:src/app.py and file:///home/ada/a.py", ["src/app.py", "/home/ada/a.py"]),
        ('File "src/app.py", line 3, and app.ts(4,7): error', ["src/app.py", "app.ts"]),
        ("a.py, b.py and a.py again", ["a.py", "b.py"]),
        ("--config=conf/app.toml", ["conf/app.toml"]),
        ("../../etc/../secret.txt", []),
    ],
)
def test_the_paths_in_a_sentence_are_found(text, paths):
    assert paths_in(text) == paths


@pytest.mark.parametrize("word", NO_PATHS)
def test_what_only_looks_like_a_path_is_none(word):
    assert paths_in(f"We use {word} here, also {word}.") == []


def test_a_path_is_found_however_it_is_written_and_whatever_stands_around_it():
    chance = random.Random(16)
    for _ in range(1000):
        paths = chance.sample(PATHS, 3)
        words = []
        for path in paths:
            prefix = "" if path.startswith("/") else chance.choice(["", "", "./"])
            written = chance.choice(WRAPPINGS).format(prefix + path + chance.choice(PLACES))
            words += [chance.choice(NO_PATHS), chance.choice(["in", "siehe", "\n-"])]
            words.append(written + chance.choice(PUNCTUATION))
        text = " ".join(words)
        assert paths_in(text) == paths, text


def test_no_text_gives_a_path_that_leaves_its_folder():
    chance = random.Random(17)
    pieces = [*"/./\\`()[]*_:#@~- \n\0", "..", "src", "a.py", "://", "ä"]
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 14)))
        for path in paths_in(text):
            assert {"", ".", ".."}.isdisjoint(path.removeprefix("/").split("/")), repr(text)


def test_a_long_listing_is_about_its_first_paths_only():
    assert len(paths_in("\n".join(f"src/file{number}.py" for number in range(5000)))) == MOST_PATHS
