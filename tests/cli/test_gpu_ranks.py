"""The same bits on a GPU, whatever the ranks, the threads and the memory."""

import ctypes
import re

import cluster_kit as kit
import numpy as np
import pytest

GRID = ["--search", "grid", "--period-min", 0.2, "--period-max", 1]


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")
    words = ["--bank", kit.write_bank(folder / "bank.h5", 40, 256), "--backend", "cuda"]
    job = kit.start(0, kit.PROGRAM, "plan", kit.write_survey(folder / "s.h5", 0), *words)
    _, log = kit.finish(job, expect=None)
    if "backend = cuda" in log:
        pytest.skip(log.strip())
    return words


@pytest.mark.parametrize(
    ("n_curves", "n_periods", "settings"),
    [(2620, 250, kit.SAMPLED), (4, 0, GRID), (60, 0, [])],
    ids=["given", "grid", "own search"],
)
def test_the_bits_depend_on_neither_ranks_nor_threads_nor_memory(
    tmp_path, options, n_curves, n_periods, settings
):
    spans = np.where(np.arange(n_curves) == 1, 30000 if settings is GRID else 300, 300)
    survey = kit.write_survey(tmp_path / "s.h5", n_curves, 90, n_periods, spans=spans)
    limits = {1: [], 2: ["--device-memory", "256M"], 3: ["--threads", 1]}
    for n_ranks, limit in limits.items():
        output = tmp_path / f"{n_ranks}.h5"
        log = kit.fit(n_ranks, survey, *options, *settings, *limit, "-o", output)
        assert log.count("GPU-") == n_ranks
        kit.check_finished(output, kit.read_rows(tmp_path / "1.h5"))
    assert (kit.read_rows(output)["fits/status"] == 1).all()


def test_a_run_resumes_on_the_other_back_end_and_its_finished_rows_stay(tmp_path, options):
    survey, output = kit.write_survey(tmp_path / "s.h5", 2000), tmp_path / "f.h5"
    words = [survey, *options, *kit.SAMPLED, "-o", output, "--resume"]
    kit.fit(0, *words, "--backend", "cpu", "--threads", 1, "--time-limit", 0.001, expect=75)
    before = kit.read_rows(output)
    done = before["fits/status"] != 0
    assert "back end" in kit.fit(0, *words)
    for name, column in kit.read_rows(output).items():
        assert column[done].tobytes() == before[name][done].tobytes(), name
    assert kit.count_done(output) == 2000


def test_another_process_holds_most_of_the_memory(tmp_path, options):
    words = [kit.write_survey(tmp_path / "s.h5", 2620, 90, 250), *options, *kit.SAMPLED]
    kit.fit(0, *words, "-o", tmp_path / "free.h5")
    plan, _ = kit.finish(kit.start(0, kit.PROGRAM, "plan", *words))
    stacks = int(re.search(r"(\d+) MiB of stacks", plan)[1]) << 20

    driver = ctypes.CDLL("libcuda.so.1")
    context, block = ctypes.c_void_p(), ctypes.c_uint64()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    assert driver.cuInit(0) == 0
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0
    assert driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    left = 1200 << 20  # about half of it goes to foldfit's own context
    if stacks > left:  # as under -G
        left += stacks
    assert driver.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(free.value - left)) == 0
    try:
        kit.fit(0, *words, "-o", tmp_path / "crowded.h5")
    finally:
        driver.cuMemFree_v2(block)
    kit.check_finished(tmp_path / "crowded.h5", kit.read_rows(tmp_path / "free.h5"))
