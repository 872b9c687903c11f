"""A benchmark's result, as a ratio to the fastest peer: how it is worked out, printed and kept."""

import argparse
import csv
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from timing import OURS

RECORD = Path(__file__).with_name("ratios.csv")
HEADINGS = f"{'':52}{'seconds':>10}{'warm':>8}{'cold':>8}  fastest peer"


@dataclass(frozen=True)
class Ratio:
    """Above 1, fruitnet is faster. Warm compares the best runs, and cold the first."""

    area: str
    case: str
    seconds: float
    warm: float
    cold_seconds: float
    cold: float
    peer: str

    @classmethod
    def of(cls, area, case, runs):
        """From the `Runs` of fruitnet and of its peers."""
        ours = runs[OURS]
        peers = {name: each for name, each in runs.items() if not name.startswith(OURS)}
        fastest = min(peers, key=lambda name: peers[name].best)
        warm = peers[fastest].best / ours.best
        cold = min(each.first for each in peers.values()) / ours.first
        figures = [float(f"{value:.3g}") for value in (ours.best, warm, ours.first, cold)]
        return cls(area, case, *figures, fastest)

    @property
    def seconds_lost(self):
        """What a user of the fastest peer would have saved, warm or cold."""
        return max(self.seconds * (1 - self.warm), self.cold_seconds * (1 - self.cold))

    def __str__(self):
        return f"{self.case:52}{self.seconds:10.3g}{self.warm:8.2f}{self.cold:8.2f}  {self.peer}"


def recorded():
    """The ratios that the chart in the manual was drawn from."""
    with RECORD.open(encoding="utf-8", newline="") as file:
        return [
            Ratio(*(field.type(row[field.name]) for field in fields(Ratio)))
            for row in csv.DictReader(file)
        ]


def record(ratio):
    """Keep a ratio, in place of any earlier one for its case."""
    kept = {(each.area, each.case): each for each in recorded()}
    kept[ratio.area, ratio.case] = ratio
    with RECORD.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, asdict(ratio), lineterminator="\n")
        writer.writeheader()
        writer.writerows(asdict(kept[key]) for key in sorted(kept))


def command_line(description, names):
    """A parser of the options that every benchmark has."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "names", nargs="*", choices=list(names), metavar="NAME", help=f"any of {', '.join(names)}"
    )
    parser.add_argument("--record", action="store_true", help=f"keep the ratios in {RECORD.name}")
    return parser


def show(ratios, options):
    """Print each ratio as it is measured, and record it if the options say so."""
    print(HEADINGS)
    for ratio in ratios:
        print(ratio, flush=True)
        if options.record:
            record(ratio)


def run_parts(description, parts):
    """The whole of a benchmark whose parts are functions that yield ratios."""
    by_name = {part.__name__: part for part in parts}
    options = command_line(description, by_name).parse_args()
    show((ratio for name in options.names or by_name for ratio in by_name[name]()), options)
