"""Finds secrets by their position in a `.pgpass` file or in a Kubernetes Secret, where they have no telling name."""

from collections.abc import Iterator

from cm_core.text.privacy.secret_matching import Secret, compiled, password_at
from cm_core.text.privacy.secret_values import fits, shows

# host:port:database:user:password. A name that is all hex digits belongs to an IPv6 address.
_PGPASS_NAME = r"(?![0-9a-f]{1,4}:)(?:\*|[A-Za-z_][\w.@-]{0,80}+)"
_PGPASS = (
    rf"(?m)(?:^[ \t]{{0,40}}|(?<=[`\"']))[\w.*/-]{{1,200}}+:(?P<port>\d{{4,5}}|\*):{_PGPASS_NAME}:{_PGPASS_NAME}:"
    r"(?P<password>[^\s`\"']{1,200}+)(?=[`\"']|[ \t]*\r?$)"
)
_USUAL_PORT = r"\*|[56]43\d"

_DOCUMENT = r"(?m)(?:^(?!---|```).*\n?)+"
_SECRET_KIND = r"(?m)^ *kind: *[\"']?Secret[\"']?\s*?$"
_DATA = r"(?m)^( *)(?:data|stringData): *\r?\n((?:\1 .*\n?)+)"
_ENTRY = r"(?m)^ +[\w.-]+: +([\"']?)(?P<value>[^\s\"']{6,})\1 *\r?$"


def find(text: str) -> Iterator[Secret]:
    if text.count(":") >= 4 and compiled(r":[\d*]\d*:[A-Za-z_*]").search(text):
        yield from _find_in_pgpass(text)
    if "kind:" in text and "Secret" in text:
        for document in compiled(_DOCUMENT).finditer(text):
            yield from _find_in_manifest(text, *document.span())


def _find_in_pgpass(text: str) -> Iterator[Secret]:
    for line in compiled(_PGPASS).finditer(text):
        # With another number, it may also be a compiler's `file:line:level:rule:message`.
        if shows(line["password"], "literal" if fits(_USUAL_PORT, line["port"]) else "unusual"):
            yield password_at(line.start("password"), line["password"])


def _find_in_manifest(text: str, start: int, end: int) -> Iterator[Secret]:
    if not compiled(_SECRET_KIND).search(text, start, end):
        return
    for data in compiled(_DATA).finditer(text, start, end):
        for entry in compiled(_ENTRY).finditer(text, *data.span(2)):
            if shows(entry["value"], "plain"):
                yield password_at(entry.start("value"), entry["value"])
