"""One made-up table, and ways to save it as people do."""

import csv
import datetime as dt
import io
import random

from ensemblist.schema.infer import infer_schema
from ensemblist.tables.options import ReadOptions
from ensemblist.tables.reading import read_table

HEADER = ["city", "price", "count", "day", "zip", "member", "label"]


def rows(n_rows=40):
    choose = random.Random(0)
    return [
        [
            choose.choice(["Zürich", "Paris", "São Paulo, SP"]),
            round(choose.uniform(-2000, 9000), 2),
            choose.randrange(3000),
            dt.date(2024, 1, 1) + dt.timedelta(choose.randrange(300)),
            choose.choice(["01234", "00501", "90210"]),
            choose.random() < 0.5,
            choose.choice(["yes", "no"]),
        ]
        for _ in range(n_rows)
    ]


def as_csv(separator=",", quoting=csv.QUOTE_MINIMAL, **spellers):
    """The table as text. A keyword names a column, and gives the function that spells its cells."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerow(HEADER)
    for row in rows():
        writer.writerow(
            spellers.get(name, str)(cell) for name, cell in zip(HEADER, row, strict=True)
        )
    return text.getvalue()


def read(folder, content, **options):
    path = folder / "table"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, ReadOptions(**options))


def infer(folder, content, **options):
    return infer_schema(read(folder, content, **options), "label")
