"""Import on files as the surveys publish them."""

import csv

import h5py
import pytest
from conftest import SHARED, foldfit, needs_shared

pytestmark = needs_shared
FORMATS = SHARED / "data/formats"
FLAGS = {"sdss_s82": ["--preset", "sdss_s82"]}
SYSTEMS = {
    "asassn": "HJD",
    "atlas": "MJD",
    "catalina": "MJD",
    "gaia_alerts": "JD_TCB",
    "ogle": "HJD-2450000",
    "sdss_s82": "MJD",
    "snana_fits": "MJD",
    "ztf_irsa": "HJD",
}


def specimens():
    if not FORMATS.is_dir():
        return []
    rows = csv.DictReader((FORMATS / "expected.csv").read_text().splitlines())
    return [pytest.param(r, id=r["path"]) for r in rows if r["path"].split("/")[0] in SYSTEMS]


def imported(tmp_path, *arguments):
    foldfit("import", *arguments, "-o", tmp_path / "survey.h5", "--overwrite")
    return h5py.File(tmp_path / "survey.h5")


def n_listed(survey):
    """The points as expected.csv counts them: of fluxes, only the positive."""
    return len(survey["mag"]) if "mag" in survey else (survey["flux"][:] > 0).sum()


@pytest.mark.parametrize("row", specimens())
def test_counts(row, tmp_path):
    folder = row["path"].split("/")[0]
    arguments = [FORMATS / row["path"], *FLAGS.get(folder, [])]
    with imported(tmp_path, *arguments, "--keep-flagged", "--barycentre=off") as survey:
        assert len(survey["id"]) == int(row["stars"])
        assert n_listed(survey) == int(row["points"])
        assert sorted(survey["band_names"].asstr()) == sorted(row["bands"].split())
        system = survey["time"].attrs["system"]
        assert (system.decode() if isinstance(system, bytes) else system) == SYSTEMS[folder]
    with imported(tmp_path, *arguments) as survey:
        assert n_listed(survey) == int(row["points_unflagged"])


def test_a_supernovas_baseline_keeps_its_negative_fluxes(tmp_path):
    path = FORMATS / "snana_fits/snana_fits_example_phot.fits"
    rows = pytest.importorskip("astropy.io.fits").getdata(path, 1)
    fluxes = rows["FLUXCAL"][rows["MJD"] > 0] * 10 ** (0.4 * (23.9 - 27.5))
    assert (fluxes < 0).sum() == 14
    with imported(tmp_path, path) as survey:
        assert sorted(survey["flux"]) == pytest.approx(sorted(fluxes), rel=1e-5)


def test_ogle_tree_joins_the_bands_of_each_star(tmp_path):
    with imported(tmp_path, FORMATS / "ogle") as survey:
        assert list(survey["id"].asstr()) == [f"OGLE-LMC-CEP-00{n:02}" for n in (2, 25, 39)]
        assert list(survey["offset"]) == [0, 458, 911, 1367]
