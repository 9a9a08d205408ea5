#!/usr/bin/env python3
"""Build a bank from a survey's even rows, and compare it with the built-in one on the odd rows."""

import argparse
import pathlib
import subprocess
import sys
import tempfile

import h5py
import numpy as np
from accuracy import MEASURES, ROOT, recovered, write_subset


def foldfit(program: pathlib.Path, *arguments: str | pathlib.Path) -> None:
    run = subprocess.run([program, *arguments, "--overwrite"], capture_output=True, text=True)
    if run.returncode:
        sys.exit(run.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("survey", type=pathlib.Path, help="with /truth/period and /truth/class")
    parser.add_argument("--program", type=pathlib.Path, default=ROOT / "build/foldfit")
    parser.add_argument("--swap", action="store_true", help="learn from the odd rows instead")
    args = parser.parse_args()
    print("| bank |", " | ".join(MEASURES), "| median fvu |\n" + "|---" * (len(MEASURES) + 2) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        names = ("learn.h5", "judge.h5", "bank.h5", "fits.h5")
        learn, judge, bank, fits = (pathlib.Path(scratch, name) for name in names)
        write_subset(args.survey, learn, 2, first=int(args.swap))
        write_subset(args.survey, judge, 2, first=int(not args.swap))
        foldfit(args.program, "bank", "build", learn, "-o", bank)
        for label, flags in (("built", ["--bank", str(bank)]), ("built-in", [])):
            foldfit(args.program, "fit", judge, "-o", fits, *flags)
            hits = recovered(judge, fits)
            with h5py.File(fits) as file:
                fvu = np.nanmedian(file["fits/fvu"][:])
            shares = " | ".join(f"{hits[measure].mean():.3f}" for measure in MEASURES)
            print(f"| {label} | {shares} | {fvu:.4f} |", flush=True)


if __name__ == "__main__":
    main()
