#!/usr/bin/env python3
"""Print the sampled fit's rate in job-templates a second, from the first read to the last write.

Where ../shared/tools exists, this runs the standard workloads beside the numpy reference, and fails
if a rate misses its target. Otherwise it times the built-in bank on a simulated survey.
FOLDFIT names the program. Arguments that are not listed here go to `foldfit fit`.
"""

import argparse
import pathlib
import statistics
import sys
import tempfile

from cluster_kit import PROGRAM, Words
from workloads import TOOLS, amount, call, fit, make_workload, same_bits

# name: the flags of make_workload.py, and the GPU's target for each `keep`
WORKLOADS: dict[str, tuple[Words, dict[int, float]]] = {
    "standard": ([], {1: 3.3e9, 5: 2.5e9}),
    "smooth": (["--smooth"], {1: 8e9}),
    "sparse": (["--points", 40], {1: 0.5e9}),
}
TIMES_THE_REFERENCE = 150  # the target for one CPU thread


def reference(folder: pathlib.Path, *flags: object) -> str:
    """The last line that the numpy reference prints."""
    inputs = [folder / "survey.h5", folder / "bank.h5"]
    return call(sys.executable, TOOLS / "reference.py", *inputs, *flags).splitlines()[-1]


def time_gpu(scratch: pathlib.Path, args: argparse.Namespace, flags: list[str]) -> bool:
    print("| workload | keep | rate | target | peak MiB |\n" + "|---" * 5 + "|")
    passed = True
    for name, (shape, targets) in WORKLOADS.items():
        size = ["--curves", 128, "--copies", args.copies, "--seed", args.seed]
        folder = make_workload(scratch, *size, *shape)
        for keep, target in targets.items():
            words = ["--backend", "cuda", "--keep", keep, *flags]
            runs = [fit(folder, "on.h5", words) for _ in range(args.repeats)]
            rate = statistics.median(run.rate for run in runs)
            cells = [name, str(keep), amount(rate), amount(target), f"{runs[0].peak_mib:.0f}"]
            print("|", " | ".join(cells), "|", flush=True)
            passed &= rate >= target
            if args.check:
                unpruned = fit(folder, "off.h5", [*words, "--prune", "off"])
                same = same_bits(folder / "on.h5", folder / "off.h5")
                sample = ["--curves", args.check, "--keep", keep, "--gpu"]
                verdict = reference(folder, "--check", folder / "on.h5", *sample)
                print(f"  unpruned {amount(unpruned.rate)}, same bits: {same}; {verdict}")
                passed &= same
    return passed


def time_cpu(scratch: pathlib.Path, args: argparse.Namespace, flags: list[str]) -> bool:
    folder = make_workload(scratch, "--curves", 128, "--seed", args.seed)
    ratios = []
    for _ in range(args.repeats):  # in turns, so that both meet the same load
        ours = fit(folder, "on.h5", ["--backend", "cpu", "--threads", 1, "--keep", 1, *flags]).rate
        theirs = float(reference(folder, "--curves", 1).split()[0])
        ratios.append(ours / theirs)
        print(f"{amount(ours)} on one thread, reference.py {amount(theirs)}: x {ratios[-1]:.0f}")
    print(f"median x {statistics.median(ratios):.0f} (target {TIMES_THE_REFERENCE})")
    if args.check:
        print(reference(folder, "--check", folder / "on.h5", "--curves", args.check, "--keep", 1))
    return statistics.median(ratios) >= TIMES_THE_REFERENCE


def time_simulated(scratch: pathlib.Path, args: argparse.Namespace, flags: list[str]) -> bool:
    size = ["--curves", 128 * (args.copies if args.backend == "cuda" else 1), "--points", 600]
    call(PROGRAM, "simulate", "-o", scratch / "survey.h5", *size, "--trial-periods", 250)
    call(PROGRAM, "bank", "builtin", "--bands", "g,r,i", "-o", scratch / "bank.h5")
    run = fit(scratch, "on.h5", ["--backend", args.backend, *flags])
    print(f"{amount(run.rate)} job-templates a second: a simulated survey, the built-in bank")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("backend", choices=["cuda", "cpu"])
    parser.add_argument("--copies", type=int, default=256, help="of the 128 curves, on a GPU")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3, help="the median counts")
    parser.add_argument("--check", type=int, metavar="N", help="check the fits too, on N curves")
    args, flags = parser.parse_known_args()
    standard = time_gpu if args.backend == "cuda" else time_cpu
    measure = standard if TOOLS.is_dir() else time_simulated
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if measure(pathlib.Path(scratch), args, flags) else 1


if __name__ == "__main__":
    sys.exit(main())
