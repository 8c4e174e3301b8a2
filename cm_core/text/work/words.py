"""The words of an output, by which earlier errors are looked up. A hook has no time to import `re` for this."""

# As in `errors.py`, which reads no more.
_CHARACTERS_AT_EACH_END = 15_000
_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))


def words_in(text: str) -> set[str]:
    """The runs of letters and digits, in lower case and without a terminal's colour codes."""
    if len(text) > 2 * _CHARACTERS_AT_EACH_END:
        text = f"{text[:_CHARACTERS_AT_EACH_END]} {text[-_CHARACTERS_AT_EACH_END:]}"
    plain, *coloured = text.split("\x1b[")
    # A code is numbers, and then one letter.
    plain += "".join(piece.lstrip("0123456789;?")[1:] for piece in coloured)
    spaced = plain.lower().encode("ascii", "replace").translate(_TO_SPACES)
    return set(spaced.decode().split())
