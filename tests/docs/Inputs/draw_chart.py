"""Draw a chart of made-up ratios: draw_chart.py FILE."""

import sys
from pathlib import Path

from bench import chart
from bench.tables import Row, Table, mean_of

rows = [
    Row("lua", "1 s", {"bailey": [[1.0, 1.1, 1.2]], "cfi": [[0.9, 1.0, 1.1]]}, {}),
    Row("sqlite", "1 s", {"bailey": [[1.1, 1.2, 1.3]]}, {"cfi": "cannot build"}),
]
rows.append(mean_of("Geometric mean, all", rows, None))
chart.draw(Table("Run time", "", rows), ["bailey", "cfi"], Path(sys.argv[1]))
