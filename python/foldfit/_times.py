"""Barycentric times from ERFA's own ephemeris and leap seconds, so without network access."""

import re
from dataclasses import dataclass

import erfa
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MJD_ZERO = 2400000.5
FIRST_JD, LAST_JD = 2415021.0, 2488069.0  # 1900 to 2100, the span of the ephemeris
NODES_PER_DAY = 8  # linear interpolation between them errs by 0.3 ms of light travel


@dataclass(frozen=True)
class TimeSystem:
    place: str  # where the light is timed: "" the Earth, "H" the Sun, "B" the barycentre
    scale: str
    origin_jd: float

    @classmethod
    def parse(cls, text: str) -> "TimeSystem":
        pattern = r"([HB]?)(M?)JD(?:_(UTC|TAI|TT|TDB|TCB))?(?:-(\d+(?:\.\d*)?))?"
        match = re.fullmatch(pattern, text.upper().replace(" ", ""))
        if not match:
            raise ValueError(
                f"cannot convert times in the system {text!r} to BJD_TDB: give a time system "
                "such as MJD, MJD_TAI, HJD-2450000 or BJD_TCB-2455197.5"
            )
        place, modified, scale, origin = match.groups()
        usual_scale = "TDB" if place == "B" else "UTC"
        return cls(place, scale or usual_scale, float(origin or 0) + (MJD_ZERO if modified else 0))


def to_bjd_tdb(time: Floats, system: str, ra_deg: Floats, dec_deg: Floats) -> Floats:
    """Earthly times are taken at the geocentre, which is at most 22 ms from any observatory."""
    parsed = TimeSystem.parse(system)
    jd = parsed.origin_jd + time
    if (outside := (jd < FIRST_JD) | (jd > LAST_JD)).any():
        raise ValueError(f"the time {time[outside][0]} is not {system} between 1900 and 2100")

    # The ephemeris is slow, so it is evaluated at the nodes around the times only.
    nodes = np.unique(np.floor(jd * NODES_PER_DAY))
    nodes = np.union1d(nodes, nodes + 1) / NODES_PER_DAY
    tdb = _to_tdb(parsed, time, nodes)
    if parsed.place == "B" or len(time) == 0:
        return tdb
    if not (np.isfinite(ra_deg) & np.isfinite(dec_deg)).all():
        raise ValueError("converting to BJD_TDB needs ra and dec for every row")
    from_sun, from_barycentre = erfa.epv00(nodes, 0.0)
    place_au = from_barycentre["p"] - (from_sun["p"] if parsed.place == "H" else 0)
    toward_star = erfa.s2c(np.radians(ra_deg), np.radians(dec_deg))
    place_au = np.column_stack([np.interp(tdb, nodes, axis) for axis in place_au.T])
    return np.asarray(tdb + np.sum(place_au * toward_star, axis=1) / erfa.DC)


def _to_tdb(system: TimeSystem, time: Floats, nodes: Floats) -> Floats:
    date = system.origin_jd, time
    if system.scale == "TCB":
        date = erfa.tcbtdb(*date)
    if system.scale == "UTC":
        date = erfa.utctai(*date)
    if system.scale in ("UTC", "TAI"):
        date = erfa.taitt(*date)
    jd: Floats = date[0] + date[1]
    if system.scale in ("UTC", "TAI", "TT") and len(jd):
        jd += np.interp(jd, nodes, erfa.dtdb(nodes, 0.0, 0.0, 0.0, 0.0, 0.0)) / erfa.DAYSEC
    return jd
