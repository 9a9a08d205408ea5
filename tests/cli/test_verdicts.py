"""What is significant and what is not, among simulated stars with a survey's nuisances."""

import re
import types

import cluster_kit as kit
import h5py
import numpy as np
import pytest
from conftest import foldfit

SIGNIFICANT, SPAN = 1e-3, 300
# A short range keeps the search quick. It holds the day and the Moon.
SEARCHED = ("--period-min", 0.4, "--period-max", 40)
CONSTANT = ("--noise-fraction", 1)
PULSATORS = ("--noise-fraction", 0, "--classes", "RRab")


class Survey:
    """Bright simulated stars, whose errors are near 0.01."""

    def __init__(self, folder, bank):
        self.path, self.output, self.bank = folder / "survey.h5", folder / "fits.h5", bank

    def simulate(self, *flags, curves=8, points=150, span=SPAN):
        sizes = ("--curves", curves, "--points", points, "--span", span, "--mag-max", 16)
        foldfit("simulate", "-o", self.path, "--overwrite", "--bands", "g,r", *sizes, *flags)
        self.n_curves, self.span = curves, span
        return self

    def __getitem__(self, name):
        with h5py.File(self.path) as file:
            return file[name][:].reshape(self.n_curves, -1)

    def __setitem__(self, name, values):
        with h5py.File(self.path, "r+") as file:
            file[name][:] = values.ravel()

    def fit(self, *flags):
        files = (self.path, "--bank", self.bank, "-o", self.output, "--overwrite")
        log = foldfit("fit", *files, "--threads", 1, *SEARCHED, *flags).stderr
        with h5py.File(self.output) as file:
            fits = types.SimpleNamespace(**{name: data[:] for name, data in file["fits"].items()})
            meanings = np.array(file["fits/flags"].attrs["flag_meanings"]).astype(str).item()
        for bit, word in enumerate(meanings.split()):
            setattr(fits, word, fits.flags >> bit & 1 == 1)
        assert np.all((fits.false_alarm >= 0) & (fits.false_alarm <= 1))
        fits.log, fits.significant = log, fits.false_alarm < SIGNIFICANT
        return fits

    def is_phased(self, fits, period=None):
        period = self["truth/period"][:, 0] if period is None else period
        return np.abs(1 / fits.period - 1 / period) * self.span < 0.2

    def add_wave(self, period, amplitude=0.3):
        angle = 2 * np.pi * self["time"] / period + np.arange(self.n_curves)[:, None]
        self["mag"] += amplitude * np.sin(angle)


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    path = tmp_path_factory.mktemp("bank") / "bank.h5"
    foldfit("bank", "builtin", "--bands", "g,r", "-o", path)
    return path


@pytest.fixture
def survey(tmp_path, bank):
    return Survey(tmp_path, bank)


@pytest.mark.parametrize(
    "nuisance",
    [
        "--drift 0.3",
        "--step 0.3",
        "--walk 0.2 --walk-days 50",
        "--nightly 0.05",
        "--seasonal 0.1 --span 1000",
        "--instruments 3 --instrument-offset 0.2",
        "--faint-outliers 0.03",
        "--flares 2",
    ],
)
def test_a_nuisance_is_no_period(survey, nuisance):
    # Among these 64 curves, a true false_alarm would fall below SIGNIFICANT for one seed in 16.
    assert survey.simulate(*CONSTANT, *nuisance.split()).fit().false_alarm.min() > SIGNIFICANT / 10


def test_a_false_alarm_under_a_quick_walk_is_neither_rash_nor_cautious(survey):
    walk = ("--walk", 0.1, "--walk-days", 4)
    survey.simulate(*CONSTANT, *walk, curves=400, points=400, span=1000)
    false_alarm = survey.fit("--period-min", 1.5, "--period-max", 20).false_alarm
    assert 0.5 < np.mean(false_alarm < 0.3) / 0.3 < 2
    assert np.mean(false_alarm < 0.02) / 0.02 < 2


def test_sentinels_are_dropped_and_counted(survey):
    fits = survey.simulate(*CONSTANT, "--sentinels", 0.05).fit()
    sentinels = np.abs(survey["mag"]) > 90
    assert not fits.significant.any()
    assert fits.n_points.tolist() == (~sentinels).sum(axis=1).tolist()
    assert re.search(rf"\b{sentinels.sum()} points of 8 curves: .*sentinel", fits.log)


@pytest.mark.parametrize("spike", [0, 1])
def test_rounding_is_no_period(survey, spike):
    mag = survey.simulate(*CONSTANT)["mag"]
    # From 1 to 2.5 errors short of a boundary, so that few points or none cross it.
    short = np.linspace(1, 2.5, len(mag))[:, None]
    noise = np.random.default_rng(1).normal(size=mag.shape)
    mag = 15 + 0.1 * (noise > short)
    mag[:, 40] += spike
    survey["mag"] = mag
    assert not survey.fit().significant.any()


@pytest.mark.parametrize("nuisance", ["--moon", "--airmass"])
def test_the_sky_is_no_period_or_is_flagged(survey, nuisance):
    fits = survey.simulate(*CONSTANT, nuisance, 0.1).fit()
    assert np.all(fits.cadence | ~fits.significant)


@pytest.mark.parametrize(
    "nuisance", ["--drift 2", "--instruments 3 --instrument-offset 1", "--outliers 0.08"]
)
def test_a_pulsator_shows_through_a_nuisance(survey, nuisance):
    fits = survey.simulate(*PULSATORS, *nuisance.split(), curves=4).fit()
    assert np.all(fits.significant & survey.is_phased(fits))
    assert np.all(fits.period_probability > 0.9)
    assert not fits.flags.any()


def test_an_eclipse_of_five_points_is_kept(survey):
    period = 2.17
    phase = survey.simulate(*CONSTANT, curves=4)["time"] / period % 1
    away = np.abs(phase - 0.5)
    half_width = np.sort(away)[:, 5:6]
    survey["mag"] += np.clip(2 - 2 * away / half_width, 0, 1)
    fits = survey.fit()
    assert np.all(fits.n_outliers <= ~fits.significant) and fits.significant.sum() >= 3
    assert np.all(fits.band_amplitude.max(axis=1) > 0.7)


def test_whole_days_give_the_longest_alias_and_a_flag(survey):
    survey.simulate(*CONSTANT, "--whole-days", curves=3).add_wave(7.3)
    fits = survey.fit()
    assert np.all(fits.whole_days & fits.significant & survey.is_phased(fits, 7.3))


def test_under_two_cycles_give_the_period_or_a_flag(survey):
    survey.simulate(*CONSTANT, curves=4).add_wave(220)
    fits = survey.fit("--period-max", "auto")
    assert np.all(fits.long_period | survey.is_phased(fits, 220))


def test_a_period_below_the_range_is_flagged(survey):
    survey.simulate(*CONSTANT, curves=4).add_wave(0.31)
    fits = survey.fit()
    assert np.all(fits.period >= 0.4)
    assert fits.significant.any()
    assert np.all(fits.short_period | ~fits.significant)


def test_the_noise_is_measured(survey):
    walk = ("--walk", 0.1, "--walk-days", 15)
    noisy = (*CONSTANT, "--noise-scale", 3)
    control, band = survey.simulate(*noisy, points=600)["mag"], survey["band"]
    white = np.sqrt(np.mean([np.var(control, axis=1, where=band == b) for b in (0, 1)], axis=0))
    survey.simulate(*noisy, *walk, points=600)
    fits = survey.fit("--period-max", 0.7)
    assert fits.scatter == pytest.approx(white, rel=0.15)
    assert np.median(fits.slow_amplitude) == pytest.approx(0.1, rel=0.25)
    assert np.median(fits.slow_days) == pytest.approx(15, rel=0.4)


def test_white_noise_has_no_slow_variation(survey):
    fits = survey.simulate(*CONSTANT).fit()
    assert np.all(fits.slow_amplitude == 0)
    assert np.isnan(fits.slow_days).all()


def test_without_slow_variation_the_noise_is_white(survey):
    survey.simulate(*CONSTANT, "--walk", 0.2, "--walk-days", 50, curves=4)
    fits = survey.fit("--slow-variation", "off")
    assert fits.significant.all()
    assert np.isnan([fits.slow_amplitude, fits.slow_days]).all()


def test_a_sparse_constant_stars_best_period_takes_little_of_its_scatter(survey):
    survey.simulate(*CONSTANT, curves=80, points=30)
    survey["mag_err"] = np.full((80, 30), 0.05)
    survey["mag"] = np.random.default_rng(1).normal(15, 0.05, (80, 30))
    assert np.median(survey.fit().scatter) == pytest.approx(0.05, rel=0.15)


def test_the_second_search_finds_what_a_drift_hides(survey):
    survey.simulate(*CONSTANT, "--drift", 2, curves=4).add_wave(0.61, 0.04)
    fits = survey.fit()
    assert fits.significant.all()
    assert np.all(
        survey.is_phased(fits, 0.61) | survey.is_phased(fits, 1.22)
    )  # a sinusoid is either
    assert not survey.fit("--second-search", "off").significant.any()


@pytest.mark.parametrize("search", ["auto", "grid"])
def test_the_bits_depend_on_neither_ranks_nor_threads_nor_parts(survey, tmp_path, search):
    nuisances = ("--instruments", 3, "--walk", 0.3, "--outliers", 0.03)
    survey.simulate(*nuisances, curves=2 if search == "grid" else 6, points=80)
    bank = kit.write_bank(tmp_path / "bank.h5")
    words = (survey.path, "--bank", bank, *SEARCHED, "--search", search, "--backend", "cpu")
    whole = ("-o", tmp_path / "whole.h5", "--threads", 1, "--batch-jobs", 10**8)
    assert " 1 unit:" in kit.fit(0, *words, *whole, program=kit.MOCK)
    for n_ranks, threads in [(0, 3), (3, 1)]:
        output = tmp_path / f"{n_ranks}.h5"
        log = kit.fit(n_ranks, *words, "-o", output, "--threads", threads)
        kit.check_finished(output, kit.read_rows(tmp_path / "whole.h5"))
    n_units = int(re.search(r"(\d+) units:", log)[1])
    assert n_units > (survey.n_curves if search == "grid" else 1)
