"""foldfit-train, and its model in the program and in the package."""

import csv
import os
import subprocess
import types

import foldfit
import h5py
import numpy as np
import pandas as pd
import pytest
from foldfit.train import adapt, command, model

PROGRAM = os.environ["FOLDFIT"]
LABELS = {"RRab": "=sawtooth $a^$", "EA": "dipping étoile", "EW": "EW"}
QUICK = ["--copies", "6", "--folds", "2", "--", "--threads", "1", "--period-min", "0.15"]


def simulate(path, n_curves, seed):
    stars = ["--curves", n_curves, "--points", 130, "--span", 60, "--mag-max", 16, "--seed", seed]
    flags = ["--classes", ",".join(LABELS), "--noise-fraction", 0, "--bands", "r", *stars]
    subprocess.run([PROGRAM, "simulate", "-o", path, *map(str, flags)], check=True)
    with h5py.File(path, "r+") as file:
        labels = [LABELS[kind] for kind in file["truth/class"].asstr()[:]]
        del file["truth/class"]
        file["truth/class"] = labels
    return np.array(labels)


def fit(survey, output, *flags):
    flags = [*flags, "--type-features", "on", *QUICK[QUICK.index("--") + 1 :]]
    subprocess.run([PROGRAM, "fit", survey, "-o", output, *flags], check=True)
    return foldfit.read_fits(output)


def train(survey, output, *flags):
    return command.main([str(survey), "-o", str(output), "--program", PROGRAM, *flags, *QUICK])


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    simulate(path := tmp_path_factory.mktemp("train") / "labelled.h5", 48, seed=1)
    return path


def test_a_model_of_a_users_types_gives_what_training_saw(survey, tmp_path, monkeypatch):
    trained, make = [], model.train
    monkeypatch.setattr(model, "ROUNDS", 40)
    monkeypatch.setattr(model, "train", lambda *task: trained.append(make(*task)) or trained[-1])
    output = tmp_path / "mine.txt"
    assert train(survey, output, "--credit", "Stars of mine.") == 0
    assert "# Stars of mine.\n" in output.read_text(encoding="utf-8")
    with open(tmp_path / "mine.confusion.csv", encoding="utf-8") as file:
        table = list(csv.reader(file))
    assert [row[0] for row in table] == ["label", "EW", "'=sawtooth $a^$", "dipping étoile"]
    assert sum(int(count) for row in table[1:] for count in row[1:-1]) == 48
    assert np.mean([float(row[-1]) for row in table[1:]]) > 0.8
    assert (tmp_path / "mine.confusion.png").read_bytes().startswith(b"\x89PNG")

    labels = simulate(unseen := tmp_path / "unseen.h5", 12, seed=2)
    flags = ["--type-model", output, "--type-features", "on", "--threads", "1"]
    subprocess.run([PROGRAM, "fit", unseen, "-o", tmp_path / "fits.h5", *flags], check=True)
    with h5py.File(tmp_path / "fits.h5") as file:
        expected = trained[-1].probabilities(file["types/features"][:])
        expected[file["fits/false_alarm"][:] < 1e-3, 0] = 0  # which rules out CONSTANT
        expected /= expected.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(file["types/probability"][:], expected, atol=0.01)
    rows = foldfit.read_fits(tmp_path / "fits.h5")
    assert np.mean(rows["type"] == labels) > 0.8
    assert len(foldfit.select(rows, types=["EW"])) == np.sum(rows["type"] == "EW") > 0

    with h5py.File(unseen) as file:
        curve = [file[name][:130] for name in ("time", "mag", "mag_err")]
    row = foldfit.fit(*curve, "r", type_model=output, threads=1)
    assert all(
        row[name] == rows[0][name] for name in ("type", "type_probability", "probability_EW")
    )


def with_colours(path, n_curves, seed):
    """Only the flux, whose unit makes it tiny, tells the two kinds of RR Lyrae star apart."""
    labels = simulate(path, n_curves, seed).astype(object)
    is_bright = np.random.default_rng(seed).random(n_curves) < 0.5
    for kind, label in LABELS.items():
        labels[labels == label] = kind
    labels[(labels == "RRab") & is_bright] = "bright RRab"
    with h5py.File(path, "r+") as file:
        del file["truth/class"]
        file["truth/class"] = list(labels)
        file["meta/flux"] = (1 + is_bright + np.linspace(0, 0.5, n_curves)) * 1e-15
    return labels


@pytest.fixture(scope="module")
def coloured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coloured")
    with_colours(folder / "labelled.h5", 90, seed=4)
    return folder, with_colours(folder / "unseen.h5", 24, seed=5)


@pytest.fixture(scope="module")
def adapted(coloured):
    """The model's file, and the trees that went into it."""
    folder, made, make = coloured[0], [], adapt.adapt
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(adapt, "adapt", lambda *task: made.append(make(*task)) or made[-1])
        flags = "--adapt", "--meta", "flux", "--work", str(folder / "work")
        assert train(folder / "labelled.h5", folder / "adapted.txt", *flags) == 0
    return folder / "adapted.txt", made[-1]


def test_an_adapted_model_learns_a_type_from_meta_and_keeps_the_others(coloured, adapted, tmp_path):
    (folder, labels), (path, trees) = coloured, adapted
    before = fit(folder / "unseen.h5", tmp_path / "before.h5")
    after = fit(folder / "unseen.h5", tmp_path / "after.h5", "--type-model", path)
    assert np.sum(labels == "bright RRab") >= 3
    assert np.array_equal(after["type"] == "bright RRab", labels == "bright RRab")
    assert np.mean(after["type"] == labels) > np.mean(before["type"] == labels)
    np.testing.assert_allclose(after["period"], before["period"], 1e-3)

    with h5py.File(tmp_path / "before.h5") as old, h5py.File(tmp_path / "after.h5") as new:
        names = list(old["types/names"].asstr())
        assert list(new["types/names"].asstr()) == [*names, "bright RRab"]
        chances = old["types/probability"][:][:, [*range(len(names)), names.index("RRab")]]
        chances[:, [names.index("RRab"), -1]] /= 2
        seen = types.SimpleNamespace(
            feature_names=[*old["types/feature_names"].asstr(), "meta/flux"],
            features=np.column_stack([old["types/features"], old["meta/flux"]]),
            chances=chances,
        )
        np.testing.assert_allclose(new["types/probability"], trees.probabilities(seen), atol=0.01)
        texts = [file["types/model"][:].tobytes().partition(b"\nend\n")[2] for file in (old, new)]
    assert texts[0] == texts[1] != b""

    others = ["--classes", "CEP,DSCT,RRc", "--noise-fraction", "0.3", "--curves", "24"]
    others += ["--bands", "r", "--points", "130", "--span", "60", "--mag-max", "16"]
    subprocess.run(
        [PROGRAM, "simulate", "-o", absent := tmp_path / "absent.h5", *others], check=True
    )
    with h5py.File(absent, "r+") as file:
        file["meta/flux"] = np.full(24, np.nan)
    before = fit(absent, tmp_path / "old.h5")
    after = fit(absent, tmp_path / "new.h5", "--type-model", path)
    is_sure = before["type_probability"] > 0.7
    assert {"CONSTANT", "CEP", "DSCT"} <= set(before["type"][is_sure])
    assert np.array_equal(before["type"][is_sure], after["type"][is_sure])


def test_python_gives_a_model_its_meta_as_the_program_does(coloured, adapted, tmp_path):
    unseen = coloured[0] / "unseen.h5"
    rows = fit(unseen, tmp_path / "fits.h5", "--type-model", adapted[0])[:8]
    with h5py.File(unseen) as file:
        points = {name: file[name][: 8 * 130].reshape(8, -1) for name in ("time", "mag", "mag_err")}
    flux, curves = (
        np.array(rows["flux"]),
        [(*own, "r") for own in zip(*points.values(), strict=True)],
    )
    plan = foldfit.Plan("r", type_model=adapted[0], threads=1, period_min=0.15)
    frame = pd.DataFrame({"flux": flux} | {name: list(own) for name, own in points.items()})
    table = {name: own.ravel() for name, own in points.items()} | {"id": np.arange(8).repeat(130)}
    by_id = dict(reversed(list(enumerate(flux))))
    for found in (
        plan.fit_many(curves, meta={"flux": flux})["type_probability"],
        plan.fit_many(table, meta={"flux": by_id}, band_name="r")["type_probability"],
        plan.map(frame, band_name="r", columns={"mag": "mag"})["fit_type_probability"],
    ):
        assert list(found) == list(rows["type_probability"])
    star = plan.fit(*curves[3], meta={"flux": flux[3]})
    assert star["type_probability"] == rows["type_probability"][3]
    assert np.isfinite(star.model(curves[3][0], "r")).all()
    for meta, cause in ((None, "needs 'flux'"), ({"flux": [1, 2]}, "2 values, for 8 curves")):
        with pytest.raises(ValueError, match=cause):
            plan.fit_many(curves, meta=meta)
    with pytest.raises(ValueError, match="by id"):
        plan.fit_many(table, meta={"flux": flux}, band_name="r")


def test_a_new_model_takes_meta_too(coloured, adapted, tmp_path, monkeypatch):
    folder, labels = coloured
    monkeypatch.setattr(model, "ROUNDS", 40)
    assert train(folder / "labelled.h5", output := tmp_path / "mine.txt", "--meta", "flux") == 0
    rows = fit(folder / "unseen.h5", tmp_path / "fits.h5", "--type-model", output)
    assert np.array_equal(rows["type"] == "bright RRab", labels == "bright RRab")


def test_a_base_of_format_1_that_knows_none_of_the_labels(survey, tmp_path):
    base = "\ufefffoldfit types 1\r\nfeature points\r\n type\t1 any star \r\ntree 0\r\nend"
    (path := tmp_path / "base.txt").write_bytes(base.encode())
    assert train(survey, output := tmp_path / "mine.txt", "--base", str(path)) == 0
    labels = simulate(unseen := tmp_path / "unseen.h5", 12, seed=2)
    rows = fit(unseen, tmp_path / "fits.h5", "--type-model", output)
    assert np.mean(rows["type"] == labels) > 0.8 and "probability_any star" in rows.colnames


def test_a_model_that_adapting_makes_worse_is_left_as_it_was(
    coloured, adapted, tmp_path, capsys, monkeypatch
):
    folder, lesson = coloured[0], adapt._lesson

    def wrong_lesson(*task):
        targets, weights = lesson(*task)
        return np.roll(targets, 1, axis=1), weights

    monkeypatch.setattr(adapt, "_lesson", wrong_lesson)
    flags = "--base", str(adapted[0])
    assert train(folder / "labelled.h5", output := tmp_path / "again.txt", *flags) == 0
    printed = capsys.readouterr()
    before, after = map(float, printed.out.split()[-2:])
    assert before > 0.9 > after and "the base, unchanged" in printed.err
    assert output.read_bytes() == adapted[0].read_bytes()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--label", "EW=", "--label", "dipping étoile="], "two types or more"),
        (["--share", "RRab=2"], "no type 'RRab'"),
        (["--share", "EW=0"], "from 0.001"),
        (["--label", "EW=" + "x" * 64], "63 printable bytes"),
        (["--program", "absent"], "no program 'absent'"),
        (["--meta", "bp_rp"], "/meta/bp_rp must have a number"),
        (["--meta", "a,b,c,d,e", "--meta", "f,g,h,i"], "up to 8 columns"),
        (["--base", "absent.txt"], "absent.txt: No such file"),
        (["--adapt", "--family", "EW=EB"], "--family is for new types"),
    ],
)
def test_bad_arguments_are_refused(survey, tmp_path, capsys, flags, cause):
    assert train(survey, tmp_path / "model.txt", *flags) == 2
    assert cause in capsys.readouterr().err and not any(tmp_path.iterdir())


def test_too_few_labels_and_existing_outputs_are_refused(survey, tmp_path, capsys):
    simulate(few := tmp_path / "few.h5", 12, seed=3)
    assert train(few, tmp_path / "model.txt") == 2
    assert "at least 10 labelled stars, but" in capsys.readouterr().err
    with h5py.File(few, "r+") as file:
        del file["truth/class"]
    assert train(few, tmp_path / "model.txt") == 2
    assert "/truth/class" in capsys.readouterr().err
    assert train(survey, few) == 2
    assert "--overwrite" in capsys.readouterr().err
