"""The reported fit, its outliers and its columns, against numpy and against known stars."""

import dataclasses
import types

import h5py
import numpy as np
import pytest
from conftest import ROOT, foldfit

PERIOD, SPAN, START_MJD = 0.5513, 200, 58000
ZERO_POINT = 23.9
# A short range keeps the search quick.
SEARCHED = ("--period-min", 0.2, "--period-max", 3)


@dataclasses.dataclass
class Curve:
    time: np.ndarray
    value: np.ndarray
    error: np.ndarray
    band: np.ndarray

    def changed(self, **members):
        return dataclasses.replace(self, **members)

    def off_by(self, points, amount):
        value = self.value.copy()
        value[points] += amount
        return self.changed(value=value)

    def in_fluxes(self, less=0):
        flux = 10 ** (-0.4 * (self.value - ZERO_POINT))
        return self.changed(value=flux - less, error=0.921 * flux * self.error)


def sawtooth(phase, band):
    """An RR Lyrae star that is no template of the bank."""
    terms = sum(-(0.66**h) / h**0.6 * np.sin(2 * np.pi * h * phase) for h in range(1, 8))
    return 0.55 * terms * np.where(band == 0, 1, 0.72)


def eclipses(primary, secondary, at=0.5, width=0.03):
    def dip(phase):
        return np.clip(1 - np.abs((phase + 0.5) % 1 - 0.5) / width, 0, 1)

    return lambda phase, _: primary * dip(phase) + secondary * dip(phase - at)


def observe(shape=sawtooth, period=PERIOD, n=60, error=0.02, seed=1):
    random = np.random.default_rng(seed)
    time = START_MJD + random.uniform(0, SPAN, n)
    band = np.arange(n) % 2
    errors = error * random.uniform(0.7, 1.4, n)
    value = 17 - 0.3 * band + shape(time / period, band) + errors * random.normal(size=n)
    return Curve(time, value, errors, band)


@pytest.fixture(scope="module")
def bank_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("bank") / "bank.h5"
    foldfit("bank", "builtin", "--bands", "g,r", "-o", path)
    return path


@pytest.fixture
def fit(tmp_path, bank_path):
    """Fits curves, and returns their rows with the template of each."""

    def run(curves, *flags, periods=None, kind="mag"):
        with h5py.File(tmp_path / "survey.h5", "w") as survey:
            survey["id"] = np.arange(len(curves))
            survey["offset"] = np.cumsum([0] + [curve.time.size for curve in curves])
            survey["band_names"] = ["g", "r"]
            names = {"time": "time", kind: "value", f"{kind}_err": "error", "band": "band"}
            for name, member in names.items():
                survey[name] = np.concatenate([getattr(curve, member) for curve in curves])
            if periods is not None:
                survey["period"] = np.array(periods, float)
        files = (tmp_path / "survey.h5", "--bank", bank_path, "-o", tmp_path / "fits.h5")
        foldfit("fit", *files, "--overwrite", "--threads", 1, *flags)
        with h5py.File(tmp_path / "fits.h5") as fits, h5py.File(bank_path) as bank:
            columns = {name: data[:] for name, data in fits["fits"].items()}
            columns["kind"] = fits["fits/class"].asstr()[:]
            columns["samples"] = bank["samples"][:][columns["template"]]
            names, gaps = fits["classes/names"].asstr()[:], fits["classes/chi2"][:]
            columns["classes"] = [dict(zip(names, row, strict=True)) for row in gaps]
            aliases = h5py.check_enum_dtype(fits["fits/alias"].dtype)
            columns["alias"] = [{v: k for k, v in aliases.items()}[a] for a in columns["alias"]]
            columns["floor"] = [0.0 if "--error-floor" in flags else FLOOR] * len(curves)
        rows = [{name: data[i] for name, data in columns.items()} for i in range(len(curves))]
        return [types.SimpleNamespace(**row) for row in rows]

    return run


FLOOR = 0.02


def phase_of(row, curve):
    return (curve.time - row.epoch) / row.period % 1


def model_of(row, curve):
    n = row.samples.shape[1]
    position = phase_of(row, curve) * n
    below = np.floor(position).astype(int)
    left, right = (row.samples[curve.band, (below + step) % n] for step in (0, 1))
    return row.offset[curve.band] + row.amplitude * (left + (position - below) * (right - left))


def chi2_of(row, curve, kept=slice(None)):
    terms = (curve.value - model_of(row, curve)) ** 2 / (curve.error**2 + row.floor**2)
    return terms[kept].sum()


def assert_phased(row, period):
    assert abs(1 / row.period - 1 / period) * SPAN < 0.1


def test_numpy_gets_chi2_back_and_can_hardly_lower_it(fit):
    shapes = [sawtooth, eclipses(0.8, 0.3), lambda phase, _: 0 * phase]
    curves = [observe(shape, n=n, seed=n) for shape in shapes for n in (40, 300)]
    curves += [curve.changed(time=curve.time + 2400000.5) for curve in curves]
    for row, curve in zip(fit(curves, periods=[0.3, PERIOD + 1e-4]), curves, strict=True):
        assert row.n_outliers == 0
        assert chi2_of(row, curve) == pytest.approx(row.chi2, rel=1e-6)
        assert row.fvu == pytest.approx(row.chi2 / row.chi2_flat)
        assert row.classes[row.kind] <= row.chi2
        assert abs(row.epoch - (curve.time.min() + curve.time.max()) / 2) <= row.period / 2
        for name in ("period", "epoch") if row.false_alarm < 1e-6 else ():
            for step in np.array([-0.5, 0.5]) * getattr(row, f"{name}_err"):
                moved = types.SimpleNamespace(**{**vars(row), name: getattr(row, name) + step})
                # The period is that of the star's own shape, and not of the template.
                assert chi2_of(moved, curve) > row.chi2 * (1 - 2e-3 * (name == "period"))


def test_the_origin_of_time_only_moves_the_epoch(fit):
    star, origins = observe(), (0, 2400000.5, -49999.5)
    rows = fit([star.changed(time=star.time + origin) for origin in origins], *SEARCHED)
    assert_phased(rows[0], PERIOD)
    assert rows[0].kind == "RRab"
    for row, origin in zip(rows, origins, strict=True):
        assert row.template == rows[0].template
        assert row.period == pytest.approx(rows[0].period, abs=0.02 * row.period_err)
        assert row.epoch - origin == pytest.approx(rows[0].epoch, abs=0.02 * row.epoch_err)


def test_a_star_upside_down_has_no_negative_amplitude(fit):
    curves = [observe(n=n) for n in (12, 60, 300)]
    for row in fit([curve.changed(value=-curve.value) for curve in curves], periods=[PERIOD]):
        assert row.amplitude > 0
        assert np.all(row.band_amplitude >= 0)
        assert row.chi2 < row.chi2_flat


@pytest.mark.parametrize("amount", [6, -6])
def test_one_wild_point_is_set_aside(fit, amount):
    star = observe()
    wild = [star.off_by(point, amount) for point in (0, 7, 33)]
    clean, *rows = fit([star, *wild], *SEARCHED)
    assert clean.n_outliers == 0
    for row in rows:
        assert (row.n_outliers, row.n_points, row.kind) == (1, 60, "RRab")
        assert row.period == pytest.approx(clean.period, abs=clean.period_err)


def test_errors_too_small_change_neither_period_nor_significance(fit):
    star = observe(error=0.15)
    true, small = fit([star, star.changed(error=star.error / 3)], *SEARCHED)
    assert_phased(small, PERIOD)
    assert small.n_outliers == 0
    assert small.period == pytest.approx(true.period, abs=0.3 * true.period_err)
    assert small.period_err == pytest.approx(true.period_err, rel=0.25)
    assert np.log(small.false_alarm) == pytest.approx(np.log(true.false_alarm), rel=0.1)


def fit_four_point_eclipse(fit, depths, period):
    star = observe(lambda phase, _: 0 * phase)
    four = np.argsort(star.time / period % 1)[20:24]
    (row,) = fit([star.off_by(four, depths).off_by(1, -6)], periods=[0.7, period, 3.1])
    return row


def test_an_eclipse_sheerer_than_any_template_gives_no_false_period(fit):
    row = fit_four_point_eclipse(fit, (1.5, 1.4, 1.2, 1.0), 2.17)
    assert row.false_alarm > 0.01 or row.period == pytest.approx(2.17, rel=1e-3)


def test_an_eclipse_of_four_points_stays(fit):
    period = 2.17
    row = fit_four_point_eclipse(fit, (0.4, 1.5, 1.2, 0.2), period)
    assert_phased(row, period * min(2, round(row.period / period)))  # four points allow either
    assert row.n_outliers in (1, 2)  # the wild point, and an edge that the template may miss
    assert row.band_amplitude.max() > 1


@pytest.mark.parametrize(
    ("shape", "n"),
    [(sawtooth, 80), (sawtooth, 500), (eclipses(1, 0.4), 160), (eclipses(1, 0.4), 500)],
)
def test_the_wild_points_and_no_others_are_set_aside(fit, shape, n):
    random = np.random.default_rng(2)
    wild = np.arange(n) % 16 == 5
    amounts = random.uniform(1.5, 5, wild.sum()) * random.choice([-1, 1], wild.sum())
    curve = observe(shape, n=n).off_by(wild, amounts)
    (row,) = fit([curve], periods=[PERIOD])
    assert_phased(row, PERIOD)
    assert row.n_outliers == wild.sum()
    assert chi2_of(row, curve, ~wild) == pytest.approx(row.chi2, rel=1e-6)


@pytest.mark.parametrize(
    "flags", [("--outliers", "off"), ("--config", ROOT / "configs/sampled.ini")]
)
def test_outlier_handling_can_be_switched_off(fit, flags):
    (row,) = fit([observe().off_by(5, 6)], *flags, periods=[PERIOD])
    assert row.n_outliers <= 0
    assert row.chi2_flat > 5**2 / (0.03**2 + FLOOR**2)


def test_fluxes_give_what_magnitudes_do(fit):
    star = observe()
    fluxes = star.in_fluxes()
    faint = fluxes.changed(value=np.where(np.arange(60) == 9, -20, fluxes.value))
    faint.error = np.where(np.arange(60) == 9, 400, fluxes.error)
    curves = [fluxes, faint, star.in_fluxes(less=600), star.in_fluxes(less=5000)]
    (wanted,) = fit([star], *SEARCHED, "--error-floor", 0)
    rows = fit(curves, *SEARCHED, "--error-floor", 0, kind="flux")
    assert np.isnan(wanted.flux_offset).all()
    for row, curve in zip(rows, curves, strict=True):
        assert row.kind == wanted.kind
        assert row.period == pytest.approx(wanted.period, abs=2 * wanted.period_err)
        model = row.flux_offset[curve.band] + 10 ** (-0.4 * (model_of(row, curve) - ZERO_POINT))
        chi2 = np.sum(((curve.value - model) / curve.error) ** 2)
        assert chi2 == pytest.approx(row.chi2, rel=1e-6)
    for row in rows[:2]:
        assert np.all(row.flux_offset == 0)
        assert row.mean_mag == pytest.approx(wanted.mean_mag, abs=0.01)
        assert row.band_amplitude == pytest.approx(wanted.band_amplitude, abs=0.03)


def test_flux_settings(fit):
    star = observe(n=400, error=0.005).in_fluxes(less=100)
    (total,) = fit([star], "--zero-point", 25, periods=[PERIOD], kind="flux")
    (usual,) = fit([star], periods=[PERIOD], kind="flux")
    (difference,) = fit([star], "--flux-kind", "difference", periods=[PERIOD], kind="flux")
    assert total.mean_mag - usual.mean_mag == pytest.approx([25 - ZERO_POINT] * 2)
    assert np.all(usual.flux_offset == 0)
    assert np.all(difference.flux_offset != 0)
    assert difference.chi2 < usual.chi2


@pytest.mark.parametrize(
    ("shape", "doubt"),
    [
        (eclipses(0.5, 0.5), True),  # twins
        (eclipses(0.5, 0.38), False),
        (eclipses(1.6, 0), True),  # too deep for twins
        (eclipses(0.6, 0.08), False),
        (eclipses(0.5, 0.3, at=0.27), False),  # more eccentric than any template
        (sawtooth, False),
    ],
)
def test_half_or_twice_the_period(fit, shape, doubt):
    period = 1.31
    star = observe(shape, period, n=600, error=0.01)
    (row,) = fit([star], periods=np.array([0.25, 0.5, 1, 2]) * period)
    assert_phased(row, period)
    assert row.doubt == doubt
    assert row.alias in ("half", "double")


def test_a_given_period_yields_to_evidence_but_not_to_the_prior(fit):
    curves = [observe(eclipses(0.5, depth), 2.6, n=600, error=0.01) for depth in (0.5, 0.3)]
    twins, unequal = fit(curves, periods=[1.3])
    assert_phased(twins, 1.3)
    assert twins.doubt
    assert_phased(unequal, 2.6)


def test_periods_stay_within_the_settings(fit):
    star = observe(eclipses(0.5, 0.3), 1.6, n=300)
    (row,) = fit([star], "--search", "grid", "--period-min", 0.7, "--period-max", 0.9)
    assert_phased(row, 0.8)


def test_a_daily_alias_is_named(fit):
    star = observe(n=200)
    time = np.floor(star.time) + (star.time % 1) / 10
    star = star.changed(time=time, value=17 + sawtooth(time / PERIOD, star.band))
    (row,) = fit([star], periods=[PERIOD, 1 / (1 / PERIOD + 1)])
    assert (row.alias, row.margin > 0) == ("daily", True)


def test_columns_of_a_known_curve(fit):
    def series(phase, band):
        angle = 2 * np.pi * phase
        terms = np.cos(angle) + 0.4 * np.cos(2 * angle + 4.0) + 0.2 * np.cos(3 * angle + 1.9)
        return 0.3 * terms * np.where(band == 0, 1, 0.5)

    star = observe(series, n=801, error=0.002)
    seen = star.time / PERIOD % 1 < 0.96
    star = Curve(*(member[seen] for member in dataclasses.astuple(star)))
    (row,) = fit([star], periods=[PERIOD])
    cycle = np.array([series(np.arange(1000) / 1000, band) + 17 - 0.3 * band for band in (0, 1)])
    assert (row.r21, row.r31) == pytest.approx((0.4, 0.2), abs=0.01)
    assert (row.phi21, row.phi31) == pytest.approx((4.0, 1.9), abs=0.03)
    assert row.band_amplitude[1] / row.band_amplitude[0] == pytest.approx(0.5, abs=0.03)
    assert row.band_amplitude == pytest.approx(np.ptp(cycle, axis=1), rel=0.15)
    intensity_mean = -2.5 * np.log10(np.mean(10 ** (-0.4 * cycle), axis=1))
    assert row.mean_mag == pytest.approx(intensity_mean, abs=0.01)
    assert row.phase_gap == pytest.approx(0.043, abs=0.005)
    assert row.false_alarm < 1e-30
