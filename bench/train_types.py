#!/usr/bin/env python3
"""Rebuild the built-in models of type and period, configs/learnt/types.txt.

They learn from the catalogued stars of --data, from poorer copies of those, and from stars that
training/ makes up. Fitting them all takes 90 s on an H200, and the models need
scripts/requirements-train.txt. The fits stay in the work folder. Arguments that are not
listed here go to `foldfit fit`.
"""

import argparse
import pathlib
import sys

from accuracy import ROOT

sys.path.insert(0, str(ROOT / "python"))
from foldfit.train.examples import Examples, Fitter  # noqa: E402
from training import models, recipe  # noqa: E402


def parser(about: str) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=about, allow_abbrev=False)
    made.add_argument("--program", type=pathlib.Path, default=ROOT / "build/foldfit")
    made.add_argument("--data", type=pathlib.Path, default=ROOT.parent / "shared/data")
    made.add_argument("--work", type=pathlib.Path, default=ROOT / "build/types")
    made.add_argument("--each", type=int, default=400, help="made-up stars of a type on a host")
    made.add_argument("--jobs", type=int, default=1, help="surveys that are fitted at once")
    return made


def gather(args: argparse.Namespace, fit_flags: list[str]) -> Examples:
    args.work.mkdir(parents=True, exist_ok=True)
    fitter = Fitter([str(args.program), "fit", *fit_flags], args.work)
    return recipe.gather(args.data, fitter, args.each, args.jobs)


def main() -> None:
    text = models.model_text(gather(*parser(__doc__).parse_known_args()))
    (ROOT / "configs/learnt/types.txt").write_text(text)


if __name__ == "__main__":
    main()
