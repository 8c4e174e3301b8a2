"""A number with its noun, such as "1 note" and "1,200 notes"."""


def counted(number: int, noun: str) -> str:
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"
