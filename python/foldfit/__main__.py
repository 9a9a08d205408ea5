"""The command foldfit-survey."""

import argparse
import sys

from ._layout import ROLES
from ._survey import write_survey

EXIT_BAD_INPUT = 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="foldfit-survey",
        description="Writes a survey file for `foldfit fit` from Parquet, HATS, ECSV or VOTables.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("sources", nargs="+", metavar="FILE_OR_FOLDER")
    add("-o", "--output", required=True, metavar="SURVEY.h5")
    add("--overwrite", action="store_true", help="replace the output if it exists")
    add("--band-name", default="", metavar="NAME", help="the band of all points")
    add("--time-system", default="", metavar="NAME", help="of the input, such as HJD-2450000")
    add("--keep-flagged", action="store_true", help="keep points that the survey flags as bad")
    add("--join-arcsec", type=float, metavar="R", help="make one star of objects within R")
    add("--bjd-tdb", action="store_true", help="convert the times to BJD_TDB")
    group = parser.add_argument_group("columns, where they do not have the usual names")
    for role in ROLES:
        group.add_argument(f"--{role.replace('_', '-')}", metavar="COLUMN")
    return parser


def main() -> int:
    options = vars(_parser().parse_args())
    columns = {role: name for role in ROLES if (name := options.pop(role))}
    sources, output = options.pop("sources"), options.pop("output")
    try:
        report = write_survey(sources, output, columns=columns, **options)
    except (ValueError, OSError) as error:
        print(f"foldfit-survey: {error}", file=sys.stderr)
        return EXIT_BAD_INPUT
    print(f"{output}: {report}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
