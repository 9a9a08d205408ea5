"""With no settings, a fit tells the truth about each kind of star that `simulate` makes."""

from types import SimpleNamespace

import h5py
import numpy as np
import pytest
from conftest import foldfit
from surveys import fit

GROUND = "--bands", "g,r", "--mag-max", 17
KEPLER = "--cadence", "kepler"
TESS = "--cadence", "tess", "--exposure", 600
RUBIN = "--cadence", "rubin", "--mag-max", 21


def simulate(path, *options, curves=6, noise=0):
    foldfit("simulate", "-o", path, "--curves", curves, "--noise-fraction", noise, *options)
    return path


def judge(survey, *flags):
    """The rows, with the truth and the curves' span."""
    rows = SimpleNamespace(**fit(survey, *flags)[0])
    rows.type, rows.significant = rows.type.astype(str), rows.false_alarm < 1e-3
    with h5py.File(survey) as file:
        rows.truth = SimpleNamespace(**{name: row[:] for name, row in file["truth"].items()})
        rows.span = np.ptp(file["time"][:])
    return rows


@pytest.fixture
def stars(tmp_path):
    return lambda *options, **size: judge(simulate(tmp_path / "survey.h5", *options, **size))


def assert_mostly(are_right):
    """Types and precise numbers may miss on one star in four."""
    assert np.mean(are_right) >= 0.75, are_right


def is_near(rows, name, share):
    return abs(getattr(rows, name) / getattr(rows.truth, name) - 1) < share


def assert_phased(rows):
    """A period is found, and one that drifts by a quarter of a cycle does not claim to be sure."""
    is_phased = rows.span * abs(1 / rows.period - 1 / rows.truth.period) < 0.25
    assert rows.significant.all()
    assert (is_phased | (rows.period_probability < 0.8)).all(), rows.period / rows.truth.period
    assert_mostly(is_phased)


@pytest.mark.parametrize(
    ("kind", "types", "cadence"),
    [
        ("ELL", "ELL", GROUND),
        ("ELL", "ELL", KEPLER),
        ("REFL", "REFL", GROUND),
        ("HWVIR", "REFL EA", GROUND),
        ("COMPACT", "COMPACT", (*GROUND, "--exposure", 30)),
        ("BLAP", "COMPACT DSCT", GROUND),
        ("RRab", "RRab", RUBIN),
        ("EW", "EW", RUBIN),
    ],
)
def test_a_strict_period_and_its_type(stars, kind, types, cadence):
    rows = stars("--classes", kind, *cadence)
    assert_phased(rows)
    assert_mostly(np.isin(rows.type, types.split()))
    assert np.isnan(rows.coherence_days).all() and not rows.n_events.any()


@pytest.mark.parametrize(("kind", "cadence"), [("NARROW", KEPLER), ("TRANSIT", TESS)])
def test_narrow_dips_are_found_and_measured(stars, kind, cadence):
    rows = stars("--classes", kind, *cadence)
    assert_phased(rows)
    assert_mostly(rows.type == getattr(rows.truth, "class").astype(str))
    assert_mostly(is_near(rows, "depth1", 0.15) & is_near(rows, "width1", 0.3))


@pytest.mark.parametrize(
    "host",
    [("ROT", "--amplitude-scale", 0.5), ("DSCT", "--modes", 3, "--amplitude-scale", 0.01)],
    ids=["spots", "pulsation"],
)
def test_a_transit_is_found_under_its_stars_variation(stars, tmp_path, host):
    hosts = simulate(tmp_path / "hosts.h5", *KEPLER, "--classes", *host)
    rows = stars("--inject", hosts, "--keep-values", "--classes", "TRANSIT", "--seed", 2)
    assert_mostly(rows.significant & is_near(rows, "period", 1e-3) & (rows.type == "TRANSIT"))


def test_a_binary_of_minutes_has_its_rate(stars):
    rows = stars("--classes", "DWD", *GROUND, "--points", 600, "--exposure", 30)
    assert_phased(rows)
    assert_mostly(rows.type == "EA")
    assert (abs(rows.period_rate - rows.truth.period_rate) < 4 * rows.period_rate_err).all()
    assert np.sum(rows.period_rate < -10 * rows.period_rate_err) >= 3


def test_a_decaying_binary_has_its_depth(stars):
    rows = stars("--classes", "DWD", *GROUND, "--points", 800, "--seed", 4, curves=1)
    assert is_near(rows, "depth1", 0.15).all()


def test_an_eccentric_binary_has_no_event_beside_its_eclipses(stars):
    rows = stars("--classes", "NARROW", *KEPLER, curves=2)
    assert rows.significant.all() and not rows.n_events.any()


def test_spots_give_a_mean_period_and_a_coherence_time(stars):
    rows = stars("--classes", "ROT", *KEPLER, curves=8)
    assert_mostly(rows.significant & is_near(rows, "period", 0.1) & (rows.type == "ROT"))
    assert_mostly(abs(rows.period - rows.truth.period) < 4 * rows.period_err)
    assert_mostly(abs(np.log(rows.coherence_days / rows.truth.coherence_days)) < np.log(3))


@pytest.mark.parametrize(
    ("kind", "cadence"), [("SN", GROUND), ("ULENS", GROUND), ("ULENS", RUBIN), ("SINGLE", TESS)]
)
def test_an_event_is_measured_and_has_no_period(stars, kind, cadence):
    rows = stars("--classes", kind, *cadence)
    assert not rows.significant.any()
    assert_mostly(rows.type == getattr(rows.truth, "class").astype(str))
    assert_mostly(rows.n_events == 1)
    assert_mostly(abs(rows.event_time - rows.truth.event_time) < 0.35 * rows.truth.event_days)
    assert_mostly(is_near(rows, "event_size", 0.25) & is_near(rows, "event_days", 0.3))


@pytest.fixture(scope="module")
def dwarf_novae(tmp_path_factory):
    return judge(simulate(tmp_path_factory.mktemp("cv") / "survey.h5", "--classes", "CV", *GROUND))


@pytest.fixture(scope="module")
def giants(tmp_path_factory):
    path = tmp_path_factory.mktemp("giants") / "survey.h5"
    return judge(simulate(path, "--classes", "SOLAR", *KEPLER))


def test_outbursts_have_their_type_and_no_sure_period(dwarf_novae):
    assert_mostly(dwarf_novae.type == "CV")
    assert (dwarf_novae.period_probability < 0.5).all()


@pytest.mark.xfail(strict=True, reason="red noise stands in for outbursts that recur")
def test_outbursts_are_events(dwarf_novae):
    assert_mostly((dwarf_novae.n_events > 1) & is_near(dwarf_novae, "event_size", 0.4))


def test_stochastic_oscillations_are_aperiodic(giants):
    assert_mostly(giants.type == "APERIODIC")
    assert (giants.period_probability < 0.5).all() and not giants.n_events.any()


def test_stochastic_oscillations_are_not_significant(giants):
    assert not giants.significant.any()


@pytest.mark.parametrize(("cadence", "mag"), [(GROUND, 1), (RUBIN, 1), (KEPLER, 0.05)])
def test_a_strong_drift_is_no_event_and_no_period(stars, cadence, mag):
    rows = stars(*cadence, "--drift", mag, noise=1)
    assert not rows.n_events.any() and np.isnan(rows.event_time).all()
    assert not rows.significant.any() and "CONSTANT" not in rows.type
    assert (rows.slow_amplitude > 0.1 * mag).all() and (rows.slow_days > rows.span / 10).all()


@pytest.mark.parametrize("shares", ["model", "CONSTANT=0.999999", "CONSTANT=0.000001"])
def test_constant_never_stands_beside_a_period_or_an_event(tmp_path, shares):
    """The stars are weak, so that the shares could sway their types."""
    weak = "--classes", "SINE,EW,ULENS,SN", "--amplitude-scale", 0.1, "--points", 100
    survey = simulate(tmp_path / "survey.h5", *weak, "--span", 300, "--mag-max", 19, curves=40)
    rows = judge(survey, "--type-shares", shares)
    assert rows.significant.sum() > 3 and (rows.n_events > 0).sum() > 3
    assert "CONSTANT" not in rows.type[rows.significant | (rows.n_events > 0)]
    assert "CONSTANT" in rows.type or shares == "CONSTANT=0.000001"
