"""Surveys from tables, foldfit's results as tables, and the fit of one curve."""

from ._catalogue import read_fits
from ._fit import fit
from ._survey import Report, write_survey

__all__ = ["Report", "fit", "read_fits", "write_survey"]
