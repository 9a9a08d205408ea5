#!/usr/bin/env python3
"""Check that false_alarm and period_err mean what they say, on simulated surveys.

Prints two Markdown tables. Arguments that are not listed here go to `foldfit fit`.
"""

import argparse
import pathlib
import subprocess
import tempfile
from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ROOT = pathlib.Path(__file__).resolve().parents[1]
SEARCHES = {"searched": [], "given": ["--trial-periods", "250"]}
LEVELS = (0.1, 0.01, 0.001)

# The flags of `foldfit simulate`.
NOISES: dict[str, list[object]] = {
    "white": [],
    "white, errors 3 times too small, 3% wild": ["--noise-scale", 3, "--outliers", 0.03],
    "nightly zero points": ["--nightly", 0.04],
    "a walk of 200 d": ["--walk", 0.15],
    "a weak one": ["--walk", 0.03],
    "a walk of 20 d": ["--walk", 0.1, "--walk-days", 20],
}


def shares(false_alarm: Array) -> str:
    """The share under each level, over that level."""
    return ", ".join(f"{np.mean(false_alarm < level) / level:.2f}" for level in LEVELS)


class Bench:
    def __init__(self, options: argparse.Namespace, settings: list[str], folder: str) -> None:
        self.options, self.settings = options, settings
        self.survey = pathlib.Path(folder, "survey.h5")
        self.fits = pathlib.Path(folder, "fits.h5")
        self.all_noise: list[Array] = []
        self.seed = options.seed * 1000

    def run(self, *arguments: object) -> None:
        command = [self.options.program, *map(str, arguments), "--overwrite"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(done.stderr)

    def simulate(self, points: int, *flags: object) -> None:
        size = ["--curves", self.options.curves, "--points", points, "--span", self.options.span]
        self.seed += 1
        self.run("simulate", "-o", self.survey, "--seed", self.seed, *size, *flags)

    def fit(self, *columns: str) -> list[Array]:
        self.run("fit", self.survey, "-o", self.fits, *self.settings)
        with h5py.File(self.fits) as fits:
            return [fits["fits"][column][:] for column in columns]

    def false_alarms(self, points: int, search: list[str], noise: list[object]) -> str:
        self.simulate(points, "--noise-fraction", 1, *search, *noise)
        (false_alarm,) = self.fit("false_alarm")
        self.all_noise.append(false_alarm)
        return shares(false_alarm)

    def coverage(self, points: int, search: list[str], noise_scale: int) -> str:
        self.simulate(points, "--noise-fraction", 0, "--noise-scale", noise_scale, *search)
        period, period_err = self.fit("period", "period_err")
        with h5py.File(self.survey) as survey:
            truth = survey["truth/period"][:]
            span = np.array(
                [np.ptp(t) for t in np.split(survey["time"][:], survey["offset"][1:-1])]
            )
        recovered = np.abs(1 / period - 1 / truth) * span < 0.25
        within = np.abs(period - truth) < period_err
        return f"{within[recovered].mean():.0%} of {recovered.sum()}"


def print_table(
    title: str, rows: dict[str, Any], options: argparse.Namespace, measure: Callable[..., str]
) -> None:
    cases = [(points, search) for points in options.points for search in options.searches]
    print(f"| {title} |", " | ".join(f"{points} points, {search}" for points, search in cases), "|")
    print("|---" * (len(cases) + 1) + "|")
    for name, row in rows.items():
        cells = [measure(points, SEARCHES[search], row) for points, search in cases]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--program", default=ROOT / "build/foldfit")
    parser.add_argument("--curves", type=int, default=1000, help="in each cell of the tables")
    parser.add_argument("--points", type=int, nargs="+", default=[40, 400], help="in three bands")
    parser.add_argument("--span", type=float, default=1500, help="of the surveys, in days")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--searches", nargs="+", default=list(SEARCHES), choices=SEARCHES)
    options, settings = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, settings, folder)
        title = f"noise under `false_alarm` {LEVELS}, times that level"
        print_table(title, NOISES, options, bench.false_alarms)
        noise = np.concatenate(bench.all_noise)
        print(f"All {len(noise):,} curves: {shares(noise)}\n")
        scales = {"true errors": 1, "errors 3 times too small": 3}
        print_table("recovered stars within `period_err`", scales, options, bench.coverage)


if __name__ == "__main__":
    main()
