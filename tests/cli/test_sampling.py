"""A row follows from the star, and not from its cadence, its length, its groups or its batch."""

import numpy as np
import pytest
from surveys import assert_same, fit, write

TOO_FEW_POINTS = 2
CADENCE_FLAG = 1
LONG_CADENCE = 0.020434


def curve(time, mag, error, seed=1):
    noisy = np.random.default_rng(seed).normal(15 + mag + 0 * time, error)
    return {"time": 58000 + time, "mag": noisy, "mag_err": np.full(len(time), error)}


def nights(n, days=900):
    return np.sort(np.random.default_rng(n).uniform(0, days, n))


def wave(time, period, size):
    return size * np.sin(2 * np.pi * time / period)


@pytest.fixture
def rows_of(tmp_path):
    return lambda *curves, **more: fit(
        write(tmp_path / "s.h5", *curves, **more), "--period-min", 0.1
    )[0]


def test_a_quiet_row_does_not_depend_on_a_neighbours_second_search(rows_of):
    time = nights(200)
    walk = np.cumsum(np.random.default_rng(2).normal(0, 0.03, len(time)))
    quiet, restless = curve(time, 0, 0.03), curve(time, walk, 0.03)
    rows = rows_of(quiet, *[restless, quiet] * 4)
    for row in (2, 4, 6, 8):
        assert_same(rows, 0, row)


def test_the_length_of_an_even_cadence_does_not_make_it_nightly(rows_of):
    time, random = np.arange(6100) / 48, np.random.default_rng(1)  # 128 samples lie a day apart
    spots = sum(
        np.exp(-(((time - peak) / 10) ** 2)) * wave(time + 3.3 * random.random(), 3.3, 0.004)
        for peak in random.uniform(-10, 137, 25)
    )
    rows = rows_of(curve(time, spots, 3e-4))
    assert rows["period"][0] == pytest.approx(3.3, rel=0.05) and rows["coherence_days"][0] > 0


def test_a_long_curve_keeps_its_shortest_periods(tmp_path):
    time, period = np.arange(66000) / 720, 5.1 / 1440
    survey = write(tmp_path / "s.h5", curve(time, wave(time, period, 0.01), 0.003))
    rows = fit(survey, "--portrait", "off", "--second-search", "off")[0]
    assert rows["false_alarm"][0] < 1e-3 and rows["period"][0] == pytest.approx(period, rel=1e-4)


def test_the_search_for_transits_does_not_hide_a_mirror(tmp_path):
    time = np.arange(4000) * LONG_CADENCE
    time += 0.0023 * np.sin(2 * np.pi * time / 372.5 + 1)
    rows = fit(write(tmp_path / "s.h5", curve(time, wave(time, 1 / 40.1, 0.01), 3e-4)))[0]
    assert 1 / rows["period"][0] == pytest.approx(40.1, rel=1e-3)


@pytest.mark.parametrize("size", [0, 0.3])
@pytest.mark.parametrize("noise", [0.003, 0.01])
def test_noise_below_the_error_floor_has_its_scatter(rows_of, noise, size):
    time = nights(150)
    rows = rows_of(*(curve(time, wave(time, 0.55, size), noise, seed) for seed in range(8)))
    np.testing.assert_allclose(rows["scatter"], noise, rtol=0.25)


def test_white_noise_on_sparse_nights_is_no_slow_variation(rows_of):
    time = nights(150)
    rows = rows_of(*(curve(time, wave(time, 0.55, 0.3), 0.003, seed) for seed in range(8, 16)))
    np.testing.assert_allclose(rows["scatter"], 0.003, rtol=0.25)
    assert np.count_nonzero(rows["slow_amplitude"]) <= 1


def test_zero_points_that_last_all_night_are_no_slow_variation(rows_of):
    random = np.random.default_rng(4)
    night = np.repeat(np.arange(300), 4)
    time = np.sort(night + random.uniform(0, 0.25, len(night)))
    rows = rows_of(*(curve(time, random.normal(0, 0.05, 300)[night], 0.01, s) for s in range(6)))
    assert np.count_nonzero(rows["slow_amplitude"]) <= 1
    np.testing.assert_allclose(rows["scatter"], 0.05, rtol=0.15)


def test_a_slow_variation_does_not_discount_a_period_of_many_cycles(rows_of):
    time, random = nights(300), np.random.default_rng(5)
    steps = 0.02 * np.sqrt(np.diff(time, prepend=0))
    walks = np.cumsum(random.normal(0, steps, (6, len(time))), axis=1)
    rows = rows_of(
        *(curve(time, w + wave(time, 0.71, 0.035), 0.04, s) for s, w in enumerate(walks))
    )
    is_found = (abs(rows["period"] % 0.71 - 0.355) > 0.354) & (rows["false_alarm"] < 1e-3)
    assert np.count_nonzero(is_found) >= 5


@pytest.mark.parametrize(
    ("season", "size", "is_flagged"), [(80, 0.035, 1), (80, 0.15, 0), (280, 0.035, 0)]
)
def test_short_seasons_hardly_tell_a_year_from_a_drift(rows_of, season, size, is_flagged):
    time = np.sort(365.25 * (np.arange(270) % 9) + nights(270, season))
    rows = rows_of(curve(time, wave(time, 405, size), 0.02))
    assert rows["period"][0] == pytest.approx(405, rel=0.03)
    assert rows["flags"][0] & CADENCE_FLAG == is_flagged


def test_constant_stars_in_groups_of_two_are_not_significant(rows_of):
    time, n = nights(100), 200
    levels = np.repeat(np.random.default_rng(3).normal(0, 0.05, 50), 2)
    stars = (curve(time, levels, 0.02, seed) for seed in range(n))
    rows = rows_of(*stars, group=np.tile(np.arange(100) // 2, n))
    assert np.count_nonzero(rows["false_alarm"] > 1e-3) >= n - 1


def test_a_group_for_each_point_leaves_too_few(rows_of):
    time = nights(90)
    rows = rows_of(curve(time, wave(time, 0.55, 0.3), 0.02), group=np.arange(90))
    assert rows["status"][0] == TOO_FEW_POINTS
