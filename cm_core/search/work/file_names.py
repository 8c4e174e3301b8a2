"""Terms for the ways in which a text can name a file. A trace that goes through a file says more than any word."""

import re
from collections.abc import Iterable
from itertools import pairwise

# Words with slashes or dots between them: a path, a file's name, or the name of a module.
_CHAIN = re.compile(r"[\w-]+(?:[./\\][\w-]+)*")
_SEPARATOR = re.compile(r"[./\\]")
# Many folders have a file of such a name, so it names one only together with its folder.
_COMMON_STEMS = frozenset(("init", "index", "main", "mod", "lib", "base", "core", "utils", "types", "test", "tests"))


def of_paths(paths: Iterable[str]) -> set[str]:
    """For `shop/cart_item.py`: `file:shop/cartitem`, `file:cartitem/py` and `stem:cartitem`."""
    terms: set[str] = set()
    for path in paths:
        *folders, name = path.split("/")
        stem, _, extension = name.rpartition(".")
        stem = _folded(stem or extension)
        if folders:
            terms.add(f"file:{_folded(folders[-1])}/{stem}")
        if stem not in _COMMON_STEMS:
            terms.update((f"file:{stem}/{_folded(extension)}", f"stem:{stem}"))
    return terms


def named_in(text: str) -> set[str]:
    """The terms of the files that the text may name, as `shop/cart_item`, `shop.cart_item` or `cart_item.py` do."""
    terms: set[str] = set()
    for chain in set(_CHAIN.findall(text)):
        parts = [_folded(part) for part in _SEPARATOR.split(chain)]
        terms.update(f"file:{first}/{second}" for first, second in pairwise(parts))
    return terms


def hinted_at(text: str) -> set[str]:
    """The terms of the files that are called as one of the text's words is, as a class `CartItem` often is."""
    return {f"stem:{_folded(word)}" for word in re.findall(r"\w+", text)}


def _folded(name: str) -> str:
    return name.replace("_", "").replace("-", "").casefold()
