#!/usr/bin/env python3
"""Time reading and cleaning the standard curves, as a GPU's rank does it, for each kind of storage.

Needs no GPU: the tests' mock device takes several batches at once, and every curve stops after its
cleaning, with too many periods. The clock's rate needs four free cores; the processor's does not.
Fails if the clock's rate or the memory misses its target. FOLDFIT names the program. Arguments
that are not listed here go to the fit: `--refine on` adds the pulling in of wild values.
"""

import argparse
import multiprocessing
import pathlib
import statistics
import sys
import tempfile
from typing import Any

import h5py
from cluster_kit import MOCK
from workloads import GPU_THREADS, MAX_PEAK_MIB, amount, fit, make_workload

TARGET = 10_000  # curves a second, to keep up with the search
LIKE_A_GPU = ["--threads", GPU_THREADS, "--batches", 6, "--batch-jobs", 10**9]
CLEAN_ONLY = ["--refine", "off", "--max-periods", 1, *LIKE_A_GPU]
# name: the options of h5py's create_dataset. `chunks` counts values.
STORAGES: dict[str, dict[str, Any]] = {
    "plain": {},
    "chunks": {"chunks": 2**16},
    "gzip": {"compression": "gzip"},
    "gzip and shuffle": {"compression": "gzip", "shuffle": True},
    "gzip and shuffle, large chunks": {"compression": "gzip", "shuffle": True, "chunks": 2**22},
}


def store(source: pathlib.Path, target: pathlib.Path, options: dict[str, Any]) -> None:
    with h5py.File(source) as plain, h5py.File(target, "w") as survey:
        plain.copy("band_names", survey)
        for name in plain.keys() - {"band_names", "truth"}:
            values, layout = plain[name][:], dict(options)
            if "chunks" in options:
                n_rows = min(len(values), options["chunks"] // values[0].size)
                layout["chunks"] = (n_rows, *values.shape[1:])
            survey.create_dataset(name, data=values, **layout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--copies", type=int, default=256, help="of 128 curves")
    parser.add_argument("--periods", action="store_true", help="read 250 periods a curve too")
    parser.add_argument("--repeats", type=int, default=3, help="the median counts")
    args, flags = parser.parse_known_args()
    print("| storage | curves a second | curves a CPU second | peak MiB |\n" + "|---" * 4 + "|")
    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        content = ["--curves", 128, "--copies", args.copies, *["--no-periods"] * (not args.periods)]
        folder = make_workload(pathlib.Path(scratch), *content)
        source = (folder / "survey.h5").rename(folder / "source.h5")
        for name, options in STORAGES.items():
            with multiprocessing.Pool(1) as pool:  # a fit inherits this process's peak memory
                pool.apply(store, (source, folder / "survey.h5", options))
            runs = [
                fit(folder, "fits.h5", [*CLEAN_ONLY, *flags], MOCK) for _ in range(args.repeats)
            ]
            rate = statistics.median(run.curve_rate for run in runs)
            cpu_rate = statistics.median(128 * args.copies / run.cpu_seconds for run in runs)
            peak_mib = max(run.peak_mib for run in runs)
            print(f"| {name} | {amount(rate)} | {amount(cpu_rate)} | {peak_mib:.0f} |", flush=True)
            passed &= rate >= TARGET and peak_mib <= MAX_PEAK_MIB
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
