"""Real Parquet, HATS and ECSV files give the counts listed beside them."""

import csv

import pytest
from cli.conftest import SHARED, needs_shared

FORMATS = SHARED / "data/formats"
pytestmark = needs_shared


@pytest.mark.parametrize(("keep_flagged", "count"), [(True, "points"), (False, "points_unflagged")])
def test_counts(keep_flagged, count, imported):
    with open(FORMATS / "expected.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["path"].endswith((".parquet", ".ecsv"))]
    assert rows
    for row in rows:
        stars = imported(FORMATS / row["path"], keep_flagged=keep_flagged)
        assert len(stars) == int(row["stars"]), row["path"]
        assert sum(map(len, stars.values())) == int(row[count]), row["path"]
        assert sorted(imported.report.bands) == sorted(row["bands"].split())


def test_a_hats_tree_is_its_partitions(imported):
    tree = FORMATS / "hats/small_sky_nested_catalog"
    assert imported(tree) == imported(sorted(tree.rglob("Npix=*.parquet")))
