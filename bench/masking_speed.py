"""How the time for masking grows with a text's length: python -m bench.masking_speed"""

import time
from statistics import median

from bench import masking
from bench.measuring import print_row
from cm_core.text.privacy import secrets

_SHORT_LENGTH = 5000
_GROWTH = 10


def _least_seconds(text: str) -> float:
    times = []
    for _ in range(3):
        began = time.thread_time()
        secrets.mask(text)
        times.append(time.thread_time() - began)
    return min(times)


def main() -> None:
    """Repeats the first two thirds of each hard line, so that patterns begin to match again and again."""
    lines = masking.lines_of("tuning")
    ratios = []
    for line in lines["secrets"] + lines["harmless"]:
        whole = masking.unmarked(masking.filled(line))
        unit = whole[: len(whole) * 2 // 3]
        short = unit * (_SHORT_LENGTH // len(unit))
        ratios.append(_least_seconds(short * _GROWTH) / _least_seconds(short))
    print_row("Repetitive texts", f"Time for {_GROWTH} times the length: median", "Worst")
    print_row(len(ratios), f"{median(ratios):.1f}", f"{max(ratios):.1f}")


if __name__ == "__main__":
    main()
