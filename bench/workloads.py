"""What the speed benchmarks share: the standard workload, and a timed run of the sampled fit."""

import os
import pathlib
import subprocess
import sys
import tempfile
from typing import NamedTuple

import h5py
from cluster_kit import PROGRAM, ROOT, SAMPLED, Words, read_rows

TOOLS = ROOT.parent / "shared/tools"
ONE_THREAD = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Run(NamedTuple):
    rate: float  # job-templates a second, from the first read to the last write
    peak_mib: float


def call(*words: object) -> str:
    command = [str(word) for word in words]
    done = subprocess.run(command, capture_output=True, text=True, env=ONE_THREAD, check=False)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


def make_workload(folder: pathlib.Path, *flags: object) -> pathlib.Path:
    """Write survey.h5 and bank.h5."""
    call(sys.executable, TOOLS / "make_workload.py", folder, *flags)
    return folder


def fit(folder: pathlib.Path, output: str, flags: Words) -> Run:
    inputs = [folder / "survey.h5", "--bank", folder / "bank.h5"]
    words = [PROGRAM, "fit", *inputs, "-o", folder / output, "--overwrite", *SAMPLED, *flags]
    with tempfile.TemporaryFile("w+") as log:
        job = subprocess.Popen([str(word) for word in words], stderr=log)
        _, status, usage = os.wait4(job.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read())
    with h5py.File(folder / output) as fits:
        return Run(fits["run/job_templates"][()] / fits["run/seconds"][()], usage.ru_maxrss / 1024)


def same_bits(first: pathlib.Path, second: pathlib.Path) -> bool:
    others = read_rows(second)
    return all(rows.tobytes() == others[name].tobytes() for name, rows in read_rows(first).items())


def amount(rate: float) -> str:
    for size, prefix in ((1e9, "G"), (1e6, "M")):
        if rate >= size:
            return f"{rate / size:.3g} {prefix}"
    return f"{rate / 1e3:.3g} k"
