"""The lengths of CSS, in pixels."""

import re
from typing import NamedTuple

_USUAL_SIZE = 16.0
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4}
_EMS = {"em": 1, "%": 0.01, "ex": 0.5, "ch": 0.5, "lh": 1.2}
_NAMED_SIZES = {"xx-small": "9px", "x-small": "10px", "small": "13px", "medium": "16px", "large": "18px"}
_NAMED_SIZES |= {"x-large": "24px", "xx-large": "32px", "smaller": "83%", "larger": "120%"}
_NUMBER = r"[+-]?(?:\d{1,9}(?:\.\d+)?|\.\d+)"
_LENGTH = re.compile(rf"({_NUMBER})([a-z%]*)")
_PRODUCT = re.compile(rf"calc\(\s*({_NUMBER})([a-z%]*)\s*\*\s*({_NUMBER})([a-z%]*)\s*\)")


class FontSize(NamedTuple):
    own: float = _USUAL_SIZE
    of_root: float = _USUAL_SIZE

    def pixels(self, length: str) -> float | None:
        """None for what is no length, or one that depends on the layout."""
        if plain := _LENGTH.fullmatch(length):
            number, unit = float(plain[1]), plain[2]
        elif product := _PRODUCT.fullmatch(length):
            number, unit = float(product[1]) * float(product[3]), product[2] + product[4]
        else:
            return None
        if unit == "rem":
            return number * self.of_root
        if unit in _EMS:
            return number * _EMS[unit] * self.own
        return number * _PIXELS[unit] if unit in _PIXELS else None

    def changed_to(self, size: str) -> "FontSize":
        pixels = self.pixels(_NAMED_SIZES.get(size, size))
        return self._replace(own=pixels) if pixels and pixels > 0 else self
