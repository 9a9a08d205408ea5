"""Fluxes get the zero point and the kind that their table shows, and none that it does not."""

import numpy as np
import pytest
from importing import MAG, as_fits, assert_points
from surveys import NEAR, PERIOD, fit, pulsator, write

TESS = {"TELESCOP": "TESS", "OBJECT": "A", "TESSMAG": 9.0}
KEPLER = {"TELESCOP": "Kepler", "OBJECT": "A", "KEPMAG": 9.0}
TIME, ONES = [1.0, 2, 3], np.ones(3)
RUBIN = "band,expMidptMJD,psfFlux,psfFlux_flag,psfDiffFlux,psfDiffFlux_flag\ng,1,4000,0,-9,1\n"


@pytest.mark.parametrize(
    ("text", "flags", "values", "stated"),
    [
        ("mjd,flux\n1,5\n", [], [5], ["", None]),
        ("mjd,flux\nd,ADU/s\n1,5\n", [], [5], ["", None]),
        ("mjd,flux\n1,5\n", ["--units=flux=mJy"], [5000], ["", 23.9]),
        ("# ZP = 26.4\nmjd,flux\n1,50\n", [], [5], ["", 23.9]),
        ("mjd,flux,Z\n1,50,26.4\n2,50,\n3,-1,23.9\n", ["--zero-point=Z"], [5, -1], ["", 23.9]),
        ("mjd,flux (mJy),zp\n1,5,30\n", [], [5000], ["", 23.9]),
        ("mjd,flux (ppm)\n1,-2000\n2,2000\n", [], [0.998, 1.002], ["total", None]),
        ("mjd,flux\nd,%\n1,98\n2,102\n", [], [0.98, 1.02], ["total", None]),
        (
            "mjd,flux,err\n1,-50,1\n2,-40,1\n3,90,1\n",
            ["--zero-point=26.4"],
            [-5, -4, 9],
            ["difference", 23.9],
        ),
        ("diaSourceId,midpointMjdTai,psfFlux\n1,1,4000\n", [], [4], ["difference", 23.9]),
        ("midpointMjdTai,psfFlux\n1,4000\n", [], [4], ["", 23.9]),
        (RUBIN + "g,2,4000,1,-8,0\n", ["--flux=psfDiffFlux"], [-0.008], ["difference", 23.9]),
    ],
)
def test_what_a_survey_says_of_its_fluxes(importer, text, flags, values, stated):
    found = [point[1] for point in importer.stars(text, *flags)["star"]]
    assert (found, importer.rest["flux"]) == (pytest.approx(values), stated)


def totals_and_differences(band):
    """Of one star. The differences are never negative, so only their table tells what they are."""
    mags, fluxes = pulsator()
    totals = zip(mags["time"], mags["mag"], mags["mag_err"], strict=True)
    changes = 1000 * (fluxes["flux"] - fluxes["flux"].min()), 1000 * fluxes["flux_err"]
    differences = zip(fluxes["time"] + PERIOD, *changes, strict=True)
    return {
        "a.csv": "mjd,mag,magerr,band\n" + "".join(f"{t},{m},{e},g\n" for t, m, e in totals),
        "b.csv": "diaSourceId,visit,mjd,psfFlux,psfFluxErr,band\n"
        + "".join(f"1,1,{t},{f},{e},{band}\n" for t, f, e in differences),
    }


@pytest.mark.parametrize("flags", [[], ["--group=none"], ["--star=A"]])
def test_totals_keep_their_amplitudes_beside_differences(importer, flags):
    importer.stars(totals_and_differences("r"), *flags)
    assert importer.rest["flux"] == ["mixed", 23.9] and not importer.warnings
    rows, _ = fit(importer.output, *NEAR)
    assert rows["period"] == pytest.approx(PERIOD, abs=3e-4)
    for name, true in (("band_amplitude", 0.6), ("mean_mag", 16)):
        assert rows[name][0, 0] == pytest.approx(true, abs=0.04)
        assert np.isnan(rows[name].ravel()[1:]).all()


def test_totals_beside_differences_keep_their_own_shape_and_scatter(tmp_path):
    """Of a star that no template fits, and whose differences lie about zero."""
    star = pulsator(300)[1]
    phase, is_difference = 2 * np.pi * star["time"] / PERIOD, np.arange(300) % 3 > 0
    extra = 0.15 * np.sin(2 * phase) + 0.08 * np.sin(3 * phase + 0.3)
    for name in ("flux", "flux_err"):
        star[name] *= 10 ** (-0.4 * extra)
    star["flux"][is_difference] -= np.median(star["flux"])
    sets = {"band": 1 * is_difference, "band_names": ["g", "r"], "group": -1 * is_difference}
    survey = write(tmp_path / "s.h5", star, attributes={"flux": {"kind": "mixed"}}, **sets)
    rows, _ = fit(survey, *NEAR)
    true = np.ptp(0.3 * np.sin(phase) + extra)
    assert rows["band_amplitude"][0, 0] == pytest.approx(true, rel=0.05)
    assert rows["scatter"][0] == pytest.approx(0.02, rel=0.25)


def test_a_band_of_both_totals_and_differences_gives_no_magnitudes(importer):
    importer.stars(totals_and_differences("g"), "--star=A")
    assert "differences and totals in band g" in importer.warnings
    rows, _ = fit(importer.output, *NEAR)
    assert rows["period"] == pytest.approx(PERIOD, abs=3e-4)
    assert np.isnan([rows["band_amplitude"], rows["mean_mag"]]).all()


def test_one_table_of_counts_speaks_for_the_survey(importer):
    importer.stars({"a.csv": "mjd,flux_mjy\n1,5\n", "b.csv": "mjd,flux\n1,5\n"})
    assert importer.rest["flux"] == ["", None]


@pytest.mark.parametrize(("low", "kind", "n_kept"), [(-1.5, "flux", 20), (-99, "mag", 19)])
def test_a_faint_stars_minima_survive_a_zero_point(importer, low, kind, n_kept):
    """One flux far below zero is a fault."""
    fluxes = [low, 4, low if kind == "flux" else 5, *range(6, 23)]
    text = "mjd,flux,flux_err\n" + "".join(f"{58000 + i},{f},1\n" for i, f in enumerate(fluxes))
    points = importer.stars({"a.csv": text}, "--zero-point", 26.4)["a"]
    assert (importer.rest["kind"], len(points)) == (kind, n_kept)
    assert points[-1][1] == pytest.approx(2.2 if kind == "flux" else 26.4 - 2.5 * np.log10(22))


@pytest.mark.parametrize("faint_first", [False, True])
def test_a_faint_star_gives_fluxes_wherever_its_rows_are(importer, faint_first):
    fluxes = {"bright": 100.0 + np.arange(3000) % 7, "faint": [2, -1, 3, -2.5, 0, 1, -0.5, -4]}
    rows = [
        f"{star},{58000 + i},{flux},1\n"
        for star in sorted(fluxes, reverse=faint_first)
        for i, flux in enumerate(fluxes[star])
    ]
    stars = importer.stars(
        {"a.csv": "id,mjd,flux,flux_err\n" + "".join(rows)}, "--zero-point", 26.4
    )
    assert importer.rest["kind"] == "flux"
    if not faint_first:
        fluxes["faint"].remove(-1)  # one alone does not show that the star is faint
    for star, own in fluxes.items():
        assert [point[1] for point in stars[star]] == pytest.approx(0.1 * np.array(own))
        assert [point[2] for point in stars[star]] == pytest.approx([0.1] * len(own))


def test_flagged_fluxes_below_zero_leave_magnitudes(importer):
    rows = [f"{58000 + i},100,1,0\n" for i in range(3000)] + ["62000,-1,1,1\n", "62001,-1,1,1\n"]
    text = "mjd,flux,flux_err,flag\n" + "".join(rows)
    points = importer.stars({"a.csv": text}, "--zero-point", 25, "--flag", "flag")["a"]
    assert [point[1] for point in points] == pytest.approx([20] * 3000)


def test_snana_has_its_zero_point_in_a_keyword(fits_importer):
    def files(flux):
        phot = {"MJD": TIME, "BAND": list("ggg"), "FLUXCAL": flux, "FLUXCALERR": ONES}
        head = {"SNID": ["A"], "PTROBS_MIN": [1], "PTROBS_MAX": [3]}
        primary = {"HIERARCH ZP_FLUXCAL": 31.4}
        return {"X_PHOT.FITS": as_fits(phot, None, primary), "X_HEAD.FITS": as_fits(head)}

    assert fits_importer.stars(files(100 * ONES))["A"][0][1] == pytest.approx(26.4)
    points = fits_importer.stars(files([-20.0, -30, 4000]))["A"]
    assert [point[1] for point in points] == pytest.approx([-0.02, -0.03, 4])
    assert fits_importer.rest["flux"] == ["difference", 23.9]


@pytest.mark.parametrize(
    ("keywords", "flags", "kept"),
    [
        ({"HIERARCH PHOTFLAG_DETECT": 0}, [4096, 6144, 5120], [1, 2]),
        ({"HIERARCH PHOTFLAG_DETECT": 1, "HIERARCH PHOTFLAG_TRIGGER": 2}, [1, 1025, 3], [1, 3]),
        ({"HIERARCH PHOTFLAG_DETECT": 1024}, [0, 1024, 1024], [1, 2, 3]),
        ({"SURVEY": "DES"}, [4105, 4097, 13313], [2, 3]),
        ({"SURVEY": "SDSS"}, [0, 16, 4096], None),
        ({"HIERARCH PHOTFLAG_DETECT": 1}, [1, 16, 4096], None),
    ],
)
def test_snanas_flags_are_known_or_refused(fits_importer, keywords, flags, kept):
    phot = {"MJD": [1.0, 2, 3], "PHOTFLAG": flags, "FLUXCAL": [9.0] * 3, "FLUXCALERR": [1.0] * 3}
    head = {"SNID": ["A"], "PTROBS_MIN": [1], "PTROBS_MAX": [3]}
    tables = {"X_PHOT.FITS": as_fits(phot, None, keywords), "X_HEAD.FITS": as_fits(head)}
    remedy = []
    if kept is None:
        assert "PHOTFLAG is 16" in fits_importer.refusal(tables)
        assert len(fits_importer.stars(tables, "--keep-flagged")["A"]) == 3
        remedy, kept = ["--quality", "photflag & 16 == 0"], [1, 3]
    assert [point[0] for point in fits_importer.stars(tables, *remedy)["A"]] == kept


def test_tess_drops_the_bits_that_lightkurve_does(fits_importer):
    bits = 2 ** np.arange(17)
    columns = {"TIME": 1.0 * bits, "PDCSAP_FLUX": np.full(17, 100.0), "QUALITY": bits}
    points = fits_importer.stars({"a.fits": as_fits(columns, None, TESS)})["A"]
    assert bits.sum() - sum(point[0] for point in points) == 17087


# The keywords and columns; then the magnitude and error of the two points that are not flagged.
PIPELINES = {
    "tess": (TESS, {"PDCSAP_FLUX": 100, "QUALITY": [0, 512, 1024]}, 15.44, None),
    "qlp": (
        TESS,
        {"SAP_FLUX": 1, "DET_FLUX": 1.5, "DET_FLUX_ERR": 0.01, "QUALITY": [0, 32, 0]},
        9,
        0.01 * MAG,
    ),
    "tglc": (
        TESS,
        {"psf_flux": 7, "aperture_flux": 100, "TESS_flags": [0, 32, 0], "TGLC_flags": 0},
        15.44,
        None,
    ),
    "eleanor": (
        {"TELESCOP": "TESS", "TIC_ID": "A"},
        {"RAW_FLUX": 7, "CORR_FLUX": 100, "FLUX_ERR": 1, "QUALITY": [0, 2**17, 0]},
        15.44,
        0.01 * MAG,
    ),
    "tasoc": (
        TESS,
        {"FLUX_RAW": 7, "FLUX_CORR": 0, "FLUX_CORR_ERR": 1e4, "QUALITY": [0, 1, 4]},
        9,
        0.01 * MAG,
    ),
    "pathos": (TESS, {"PSF_FLUX_COR": 100, "DQUALITY": [0, 32, 0]}, 15.44, None),
    "cdips": (TESS, {"IRM2": 11, "IRE2": 0.5, "IRQ2": list("GX0")}, 11, 0.5),
    "everest": (
        KEPLER,
        {"FLUX": 7, "FCOR": 100, "FRAW": 7, "FRAW_ERR": 1, "QUALITY": [0, 2**22, 2**24]},
        20.1,
        0.01 * MAG,
    ),
    "k2sff": (KEPLER, {"FRAW": 7, "FCOR": 1, "ARCLENGTH": 0, "MOVING": [0, 1, 0]}, 9, None),
    "k2varcat": (
        KEPLER,
        {"APTFLUX": 7, "DETFLUX": [1, np.nan, 1], "DETFLUX_ERR": 0.01},
        9,
        0.01 * MAG,
    ),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_pipelines(fits_importer, name):
    keywords, columns, mag, error = PIPELINES[name]
    columns = {"TIME": TIME} | {key: np.resize(value, 3) for key, value in columns.items()}
    units = dict.fromkeys(["FLUX_CORR", "FLUX_CORR_ERR"] * (name == "tasoc"), "ppm")
    stars = fits_importer.stars({"a.fits": as_fits(columns, units, keywords)})
    assert f"with the preset {name}\n" in fits_importer.report
    assert_points(stars["A"], [(time, mag, error, keywords["TELESCOP"]) for time in (1, 3)])


@pytest.mark.parametrize(("flux", "kind"), [(1.0, "total"), (0.0, "difference")])
def test_a_missions_zero_point_is_only_for_its_counts(fits_importer, flux, kind):
    file = as_fits({"TIME": TIME, "FLUX": flux * ONES}, None, {"TELESCOP": "TESS"})
    assert fits_importer.stars({"a.fits": file})["a"][0][1] == flux
    assert fits_importer.rest["flux"] == [kind, None]


@pytest.mark.parametrize("held", [(0, 0), (1, 0), (1, 1)])
def test_k2sc_gives_the_stars_trend_and_not_the_spacecrafts(fits_importer, held):
    time = np.arange(40.0)
    star, roll = 50 * np.sin(time * np.pi / 10), 20 * (-1) ** time
    flux = 1000 + held[0] * star + held[1] * roll
    columns = {"time": time, "flux": flux, "trtime": 1000 + star, "trposi": 1000 + roll}
    columns["mflags"] = np.where(time == 0, 1, 16)
    points = fits_importer.stars({"a.fits": as_fits(columns, None, KEPLER)})["A"]
    assert [p[1] for p in points] == pytest.approx(25.1 - 2.5 * np.log10(1000 + star[1:]))


def test_corot_is_read_from_its_corrected_table(fits_importer):
    raw = {"DATEBARTT": TIME, "WHITEFLUX": 7 * ONES, "STATUS": [0, 0, 0]}
    best = {"DATEBARTT": TIME, "WHITEFLUXSYS": 100 * ONES, "STATUSSYS": [0, 4, 0]}
    keywords = {"TELESCOP": "COROT", "COROTID": 102, "ALPHA": 100.0, "DELTA": 1.0}
    file = {"a.fits": as_fits(raw, None, keywords, {"BARFILL": raw, "SYSTEMATIC": best})}
    assert fits_importer.stars(file) == {102: [(t, 100, None, "CoRoT") for t in (1, 3)]}
    rest = fits_importer.rest
    assert (rest["system"], rest["flux"], rest["ra"]) == ("BJD_TT-2400000", ["total", None], [100])
    assert fits_importer.stars(file, "--flux", "WHITEFLUX")[102][0][1] == 7


def test_a_star_has_its_shortest_exposure_if_all_are_known(fits_importer):
    def sector(name, **keywords):
        return as_fits({"TIME": TIME, "FLUX": 100 * ONES}, None, TESS | {"OBJECT": name} | keywords)

    files = [sector(name, TIMEDEL=seconds / 86400) for name in "AB" for seconds in (1800, 600)]
    fits_importer.stars({f"{k}.fits": file for k, file in enumerate([*files, sector("B")])})
    assert fits_importer.rest["exposure"] == pytest.approx([600, np.nan], nan_ok=True)
