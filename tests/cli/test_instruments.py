"""Instruments that misjudge their errors by different factors give the rows of right errors."""

import numpy as np
import pytest
from surveys import fit, write

PERIOD = 2.37
N_STARS = 8


def campaign(seed, size, stated):
    """Visual estimates with a scatter of 0.15 mag, and 60 nights of CCD runs with 0.01."""
    random = np.random.default_rng(seed)
    visual = random.integers(0, 340, 300) + random.uniform(0.3, 0.9, 300)
    starts = 100 + random.choice(120, 60, replace=False) + random.uniform(0.58, 0.62, 60)
    time = np.append(visual, np.add.outer(starts, np.linspace(0, 0.2, 30)))
    by_eye = np.arange(len(time)) < len(visual)
    observer = np.where(by_eye, random.integers(0, 6, len(time)), 6 + time.astype(int) % 4)
    angle = 2 * np.pi * time / PERIOD
    mag = (
        8
        + size * (np.cos(angle) + np.cos(2 * angle + 4) / 3)
        + random.normal(0, 0.05, 10)[observer]
    )
    return {
        "time": 58000 + time,
        "mag": random.normal(mag, np.where(by_eye, 0.15, 0.01)),
        "mag_err": np.where(by_eye, *stated),
        "band": by_eye.astype("u1"),
        "group": observer,
    }


@pytest.mark.parametrize("stated", [(0.2, 0.05), (0.04, 0.01)])
def test_a_campaign_with_guessed_errors(tmp_path, stated):
    sizes = np.repeat([0, 0.06, 0.3], N_STARS)
    stars = (campaign(seed, size, stated) for seed, size in enumerate(sizes))
    survey = write(tmp_path / "s.h5", *stars, band_names=["V", "Vis."])
    rows = fit(survey, "--period-min", 0.2)[0]
    np.testing.assert_array_equal(rows["false_alarm"] < 1e-3, sizes > 0)
    np.testing.assert_allclose(rows["period"][sizes > 0], PERIOD, rtol=2e-3)
    assert np.all((rows["scatter"] > 0.01) & (rows["scatter"] < 0.02))


@pytest.mark.parametrize("told_by", ["group", "band"])
def test_constant_stars_of_three_surveys_are_not_significant(tmp_path, told_by):
    random, n = np.random.default_rng(1), 320

    def star():
        group = random.choice(3, n, p=[0.6, 0.3, 0.1])
        return {
            "time": 58000
            + np.add.outer(random.uniform(0, 2000, n // 4), np.arange(4) / 144).ravel(),
            "mag": random.normal(15 + np.repeat(random.normal(0, 0.03, n // 4), 4), 0.04),
            "mag_err": 0.05 * np.array([1, 3, 0.3])[group],
            told_by: group.astype("u1"),
        }

    survey = write(tmp_path / "s.h5", *(star() for _ in range(120)), band_names=list("gri"))
    rows = fit(survey, "--period-min", 0.2)[0]
    assert np.count_nonzero(rows["false_alarm"] < 1e-3) <= 1


def test_an_instrument_that_is_stuck_is_not_taken_for_a_precise_one(tmp_path):
    random, n = np.random.default_rng(1), 200

    def star():
        time, is_stuck = random.uniform(0, 900, n), random.random(n) < 0.3
        mag = random.normal(15 + 0.2 * np.sin(2 * np.pi * time / PERIOD), 0.03)
        return {
            "time": 58000 + time,
            "mag": np.where(is_stuck, 15.1, mag),
            "mag_err": np.full(n, 0.03),
            "group": is_stuck.astype("u1"),
        }

    rows = fit(write(tmp_path / "s.h5", *(star() for _ in range(N_STARS))), "--period-min", 0.2)[0]
    is_right = (abs(rows["period"] / PERIOD - 1) < 1e-3) & (rows["false_alarm"] < 1e-3)
    assert np.count_nonzero(is_right) >= N_STARS - 1
