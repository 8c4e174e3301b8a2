"""How long a large table takes to read, and how much memory: python -m bench.sheets [ROWS ...]

Each file is read in a process of its own. A row has two texts, an integer, a price, a percentage and a date.
"""

import argparse
import csv
import random
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from cm_core.formats import readers

_HEADER = ["Order", "Region", "Count", "Price", "Discount", "Day"]
_FORMATS = ["General", "General", "General", '#,##0.00 "CHF"', "0.0%", "dd.mm.yyyy"]


def rows(count: int) -> Iterator[list[object]]:
    chance = random.Random(1)
    yield [*_HEADER]
    for number in range(count):
        price = chance.randrange(1_000_000) / 100
        discount = chance.randrange(300) / 1000
        yield [f"Order {number}", chance.choice(["North", "South"]), number % 97, price, discount, 45000 + number % 900]


def write_xlsx(file: Path, count: int) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for column, code in enumerate(_FORMATS):
            sheet.set_column(column, column, None, book.add_format({"num_format": code}))
        for number, row in enumerate(rows(count)):
            sheet.write_row(number, 0, row)


def write_csv(file: Path, count: int) -> None:
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows(rows(count))


def measure(file: Path) -> str:
    start = time.process_time()
    readers.read(file.read_bytes(), file.name)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return f"{file.name}: {time.process_time() - start:.1f} s of processor time, {megabytes} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[20_000, 200_000])
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as processes:
        for count in parser.parse_args().rows:
            for suffix, write in {"xlsx": write_xlsx, "csv": write_csv}.items():
                file = Path(folder, f"{count}.{suffix}")
                processes.submit(write, file, count).result()
                print(processes.submit(measure, file).result())


if __name__ == "__main__":
    main()
