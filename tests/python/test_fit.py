"""fit gives the program's row, and read_fits reads what the program writes."""

import csv

import h5py
import numpy as np
import pytest
from astropy import units
from astropy.table import MaskedColumn, Table
from astropy.time import Time
from cli.conftest import foldfit
from foldfit import fit, read_fits, write_survey

PERIOD = 0.5513
RANGE = {"period_min": 0.4, "period_max": 0.8}


@pytest.fixture(scope="module")
def star():
    rng = np.random.default_rng(2)
    time = 59000 + rng.uniform(0, 60, 80)
    angle = 2 * np.pi * time / PERIOD
    mag = 15 + 0.3 * np.sin(angle) + 0.13 * np.sin(2 * angle) + rng.normal(0, 0.02, 80)
    return time, mag, np.full(80, 0.02), np.tile(["r", "g"], 40)


@pytest.fixture(scope="module")
def folder(star, tmp_path_factory):
    """survey.h5 and fits.h5 of the star, and of a neighbour with one point."""
    folder = tmp_path_factory.mktemp("run")
    table = Table(star, names=["hmjd", "mag", "mag_err", "band"])
    table["id"], table["ra"], table["dec"] = "Étoile", 10.5, -3.0
    table.add_row([59000, 15, 0.1, "g", "lone", 11, -4])
    write_survey(table, folder / "survey.h5")
    flags = ["--period-min", 0.4, "--period-max", 0.8, "--backend", "cpu"]
    foldfit("fit", folder / "survey.h5", "-o", folder / "fits.h5", *flags)
    return folder


def test_read_fits(folder):
    table = read_fits(folder / "fits.h5")
    assert table["id"].tolist() == ["Étoile", "lone"]
    assert table["status"].tolist() == ["ok", "too_few_points"]
    assert table["period"].tolist() == [pytest.approx(PERIOD, abs=3e-4), None]
    assert table["class"].mask.tolist() == [False, True]
    assert [table[name].unit for name in ("period", "offset_g", "ra")] == ["d", "mag", "deg"]
    assert table.meta["time_system"] == "HMJD"
    assert read_fits(folder / "fits.h5", slice(1, None))["ra"].tolist() == [11]
    with pytest.raises(ValueError, match="no /fits/status"):
        read_fits(folder / "survey.h5")


def test_read_fits_names_columns_as_export_does(folder, tmp_path):
    foldfit("export", folder / "fits.h5", "-o", tmp_path / "fits.csv")
    with open(tmp_path / "fits.csv") as file:
        exported = next(csv.reader(file))
    names = read_fits(folder / "fits.h5").colnames
    assert {name for name in names if not name.startswith("candidate_")} == set(exported)


def test_a_pending_row_shows_no_values(folder, tmp_path):
    (tmp_path / "fits.h5").write_bytes((folder / "fits.h5").read_bytes())
    with h5py.File(tmp_path / "fits.h5", "r+") as file:
        file["fits/status"][0] = 0
    row = read_fits(tmp_path / "fits.h5")[0]
    assert row["status"] == "pending"
    assert all(row[name] is np.ma.masked for name in ("period", "alias", "class", "offset_g"))


def test_fit_gives_the_programs_row(star, folder, tmp_path):
    foldfit("bank", "builtin", "--bands", "r,g", "-o", tmp_path / "bank.h5")
    expected = read_fits(folder / "fits.h5")
    for bank in (None, tmp_path / "bank.h5"):
        found = fit(*star, bank=bank, backend="cpu", **RANGE).table
        for name in found.colnames:
            assert found[name].tolist() == expected[name][:1].tolist(), name


def test_times_units_masks_fluxes_and_trial_periods(star):
    time, mag, err, band = star
    plain = fit(*star, **RANGE)
    other = fit(Time(time, format="mjd"), 1000 * mag * units.mmag, err * units.mag, band, **RANGE)
    assert other["period"] == pytest.approx(plain["period"], abs=1e-6)
    assert other["offset_g"] == pytest.approx(plain["offset_g"], abs=1e-3)
    flux = 10 ** (-0.4 * (mag - 20))
    in_flux = fit(time, flux, flux * err, band, is_flux=True, **RANGE)
    assert in_flux["period"] == pytest.approx(PERIOD, abs=3e-4)
    masked = MaskedColumn(mag, mask=np.arange(80) < 5)
    given = fit(time, masked, periods=[0.3, PERIOD, 2], refine=False)
    assert (given["period"], given["n_points"]) == (PERIOD, 75)


def test_silly_input(star):
    assert fit([], [])["status"] == "too_few_points"
    assert fit(star[0], np.ones(80))["status"] == "constant"
    with pytest.raises(ValueError, match="one dimension and length"):
        fit([1, 2], [1])
    with pytest.raises(ValueError, match="period.min"):
        fit(*star, period_mni=1)
    with pytest.warns(UserWarning, match="mystery"):
        fit(*star[:3], "mystery", periods=[PERIOD])
