"""With all defaults, the GPU gives the CPU's refined rows."""

import os

import cluster_kit as kit
import numpy as np
import pytest
from conftest import foldfit

HABITS = ["--modes", 2, "--modulation", 0.2, "--period-change", 0.05, "--discs"]


def fit_on_gpu(survey, output, *flags):
    gpu = foldfit("fit", survey, "-o", output, "--backend", "cuda", *flags, expect=None)
    if "no usable GPU" in gpu.stderr or "without CUDA" in gpu.stderr:
        pytest.skip(gpu.stderr)
    assert gpu.returncode == 0, gpu.stderr


# A block takes each of these curves, and a cluster of blocks each of the next.
LONG = ["--curves", 4, "--points", 9000, "--noise-fraction", 0]
VERY_LONG = ["--curves", 1, "--points", 140_000, "--noise-fraction", 0]


@pytest.mark.parametrize(
    "shape", [["--points", 200], ["--points", 30], ["--flux"], HABITS, LONG, VERY_LONG]
)
def test_the_back_ends_give_the_same_rows(tmp_path, shape):
    survey = tmp_path / "survey.h5"
    foldfit("simulate", "-o", survey, "--curves", 48, "--outliers", 0.02, "--seed", 3, *shape)
    fit_on_gpu(survey, tmp_path / "gpu.h5")
    foldfit("fit", survey, "-o", tmp_path / "cpu.h5", "--backend", "cpu")

    wanted, got = (kit.read_rows(tmp_path / f"{name}.h5") for name in ("cpu", "gpu"))
    assert np.isfinite(wanted["fits/period_err"]).mean() > 0.5  # the quiet stars leave early
    assert wanted["fits/n_outliers"].sum() > 0
    for name, column in wanted.items():
        if column.dtype.kind == "f":
            np.testing.assert_allclose(got[name], column, rtol=1e-7, atol=1e-9, err_msg=name)
        else:
            np.testing.assert_array_equal(got[name], column, err_msg=name)


def test_a_tiny_device_gives_the_same_bits(tmp_path):
    """There are more fits than its four blocks. Under -G, those take seconds for each curve."""
    n_curves = 12 if os.environ.get("FOLDFIT_CUDA_DEBUG") == "1" else 400
    survey = tmp_path / "survey.h5"
    foldfit("simulate", "-o", survey, "--curves", n_curves, "--points", 150, *HABITS)
    fit_on_gpu(survey, tmp_path / "whole.h5", "--modes", 3)
    tiny = ["--device-profile", "tiny", "--device-memory", "256M"]
    fit_on_gpu(survey, tmp_path / "tiny.h5", "--modes", 3, *tiny)
    kit.check_finished(tmp_path / "tiny.h5", kit.read_rows(tmp_path / "whole.h5"))
