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
Noise = Callable[[np.random.Generator, Array], Array]

ROOT = pathlib.Path(__file__).resolve().parents[1]
CADENCES = {"sparse": 40, "dense": 400}  # points in three bands
SEARCHES = {"searched": [], "250 given": ["--trial-periods", "250"]}


def shared_by_nights(random: np.random.Generator, time: Array) -> Array:
    """Half of the variance is common to the points of a night."""
    gaps = np.diff(np.sort(time), prepend=time.min()) > 0.4
    night = np.cumsum(gaps)[time.argsort().argsort()]
    own, shared = random.normal(size=(2, time.size)) / np.sqrt(2)
    noise: Array = own + shared[night]
    return noise


# In units of the stated errors.
NOISES: dict[str, Noise] = {
    "normal": lambda random, time: random.normal(size=time.size),
    "errors 3 times too small": lambda random, time: 3 * random.normal(size=time.size),
    "Student's t, 3 degrees": lambda random, time: random.standard_t(3, size=time.size),
    "shared by nights": shared_by_nights,
}


class Bench:
    def __init__(self, options: argparse.Namespace, settings: list[str], folder: str) -> None:
        self.options, self.settings = options, settings
        self.survey = pathlib.Path(folder, "survey.h5")
        self.fits = pathlib.Path(folder, "fits.h5")

    def run(self, *arguments: object) -> None:
        command = [self.options.program, *map(str, arguments), "--overwrite"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(done.stderr)

    def simulate(self, points: int, *flags: object) -> None:
        size = ["--curves", self.options.curves, "--points", points, "--span", self.options.span]
        self.run("simulate", "-o", self.survey, "--seed", self.options.seed, *size, *flags)

    def fit(self, *columns: str) -> list[Array]:
        self.run("fit", self.survey, "-o", self.fits, *self.settings)
        with h5py.File(self.fits) as fits:
            return [fits["fits"][column][:] for column in columns]

    def false_alarms(self, points: int, search: list[str], noise: Noise) -> str:
        self.simulate(points, "--noise-fraction", 1, *search)
        random = np.random.default_rng(self.options.seed)
        with h5py.File(self.survey, "r+") as survey:
            times = np.split(survey["time"][:], survey["offset"][1:-1])
            draws = np.concatenate([noise(random, time) for time in times])
            survey["mag"][:] = 17 + survey["mag_err"][:] * draws
        (false_alarm,) = self.fit("false_alarm")
        return f"{np.mean(false_alarm < 0.01):.1%}, {np.mean(false_alarm < 0.1):.0%}"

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


def print_table(title: str, rows: dict[str, Any], measure: Callable[..., str]) -> None:
    cases = [(cadence, search) for cadence in CADENCES for search in SEARCHES]
    print(f"| {title} |", " | ".join(f"{cadence}, {search}" for cadence, search in cases), "|")
    print("|---" * (len(cases) + 1) + "|")
    for name, row in rows.items():
        cells = [measure(CADENCES[cadence], SEARCHES[search], row) for cadence, search in cases]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--program", default=ROOT / "build/foldfit")
    parser.add_argument("--curves", type=int, default=1000, help="in each cell of the tables")
    parser.add_argument("--span", type=float, default=1500, help="of the surveys, in days")
    parser.add_argument("--seed", type=int, default=1)
    options, settings = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, settings, folder)
        print_table("noise with `false_alarm` < 0.01, < 0.1", NOISES, bench.false_alarms)
        scales = {"true errors": 1, "errors 3 times too small": 3}
        print_table("recovered stars within `period_err`", scales, bench.coverage)


if __name__ == "__main__":
    main()
