"""A table of ratios as a bar chart, drawn by gnuplot."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bench.tables import Row, Table
from corpus.errors import StepError

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#f0e442", "#000000")

SETTINGS = """
set terminal svg size 900,380 font "sans-serif,13" background "white" noenhanced
set style data histograms
set style histogram errorbars gap 1.5 linewidth 1
set style fill solid border linecolor "#333333"
set errorbars 0.5
set border 3
set tics nomirror
set xtics scale 0
set grid ytics linecolor "#cccccc"
set key above left Left reverse
set yrange [0:*]
set arrow from graph 0, first 1 to graph 1, first 1 nohead front dashtype 2
"""


def data_line(row: Row, toolchains: Sequence[str]) -> str:
    label = row.label.strip("*").replace("Geometric mean,", "mean,")
    cells = [
        f"{found.value} {found.low} {found.high}" if (found := row.estimates.get(name)) else "NaN NaN NaN"
        for name in toolchains
    ]
    return " ".join([f'"{label}"', *cells])


def draw(table: Table, toolchains: Sequence[str], path: Path) -> None:
    """Each bar has its interval. A toolchain that failed leaves a gap."""
    if not shutil.which("gnuplot"):
        raise StepError("the chart needs gnuplot; 'make ready' installs it")
    bars = [
        f'$data using {3 * index + 2}:{3 * index + 3}:{3 * index + 4}:xtic(1) title "{name}" '
        f'linecolor "{COLOURS[index % len(COLOURS)]}"'
        for index, name in enumerate(toolchains)
    ]
    script = [
        SETTINGS,
        f'set ylabel "{table.title} over {table.baseline}"',
        "$data << END",
        *(data_line(row, toolchains) for row in table.rows),
        "END",
        f"plot {', '.join(bars)}\n",
    ]
    result = subprocess.run(["gnuplot"], input="\n".join(script), capture_output=True, text=True, check=False)
    if result.returncode:
        raise StepError(f"gnuplot cannot draw the chart: {result.stderr.strip()}")
    path.write_text(result.stdout)
