"""Turns files and tables of any kind into Arrow tables of a bounded size."""

import gzip
import itertools
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from astropy import units
from astropy.table import Column, Table
from astropy.time import Time

PIECE_POINTS = 1 << 20
PIECE_CHARACTERS = 1 << 24
PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
VOTABLE_SUFFIXES = (".vot", ".votable", ".xml")
TEXT_SUFFIXES = (".ecsv", ".csv")  # Gaia's bulk files are ECSV named .csv.gz

# Names the columns of a schema that are worth reading.
Wanted = Callable[[pa.Schema], list[str]]


def expand(source: Any) -> Iterator[Any]:
    """The tables and files that a source stands for, with folders searched."""
    if isinstance(source, list | tuple | Iterator) and not hasattr(source, "__arrow_c_stream__"):
        for part in source:
            yield from expand(part)
    elif not isinstance(source, str | os.PathLike):
        yield source
    elif Path(source).is_dir():
        yield from _files_in(Path(source))
    else:
        yield Path(source)


def _files_in(folder: Path) -> list[Path]:
    # A HATS collection repeats rows in its margins and indexes, beside the primary table.
    if (collection := folder / "collection.properties").exists():
        primary = re.search(r"^hats_primary_table_url\s*=\s*(.*\S)", collection.read_text(), re.M)
        folder /= primary[1] if primary else ""
    if (folder / "dataset").is_dir():
        folder /= "dataset"
    known = PARQUET_SUFFIXES + VOTABLE_SUFFIXES + TEXT_SUFFIXES
    files = [
        path
        for path in sorted(folder.rglob("[!._]*"))
        if path.is_file() and _suffix(path) in known and path.name != "data_thumbnail.parquet"
    ]
    if not files:
        raise ValueError(f"{folder} holds no Parquet, ECSV or VOTable file")
    return files


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def pieces(source: Any, wanted: Wanted) -> Iterator[pa.Table]:
    """The rows of one table or file, a piece at a time."""
    if not isinstance(source, Path):
        yield from _memory_pieces(source)
    elif _suffix(source) in PARQUET_SUFFIXES:
        yield from _parquet_pieces(source, wanted)
    elif _suffix(source) in VOTABLE_SUFFIXES:
        yield _from_astropy(Table.read(source, format="votable", use_names_over_ids=True))
    else:
        yield from _ecsv_pieces(source)


def _memory_pieces(source: Any) -> Iterator[pa.Table]:
    if isinstance(source, Table):
        source = _from_astropy(source)
    elif isinstance(source, np.ndarray):
        source = _from_astropy(Table(source))
    elif isinstance(source, Mapping) or hasattr(source, "iloc"):  # pandas, with its index
        source = pa.table(source)
    for batch in pa.RecordBatchReader.from_stream(source):
        for start in range(0, batch.num_rows, PIECE_POINTS):
            yield pa.table(batch.slice(start, PIECE_POINTS))


def _parquet_pieces(path: Path, wanted: Wanted) -> Iterator[pa.Table]:
    with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
        columns = wanted(file.schema_arrow)
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            n_points = max(group.column(i).num_values for i in range(group.num_columns))
            n_rows = max(1, PIECE_POINTS * group.num_rows // max(1, n_points))
            yield from map(pa.table, file.iter_batches(n_rows, [index], columns))


def _ecsv_pieces(path: Path) -> Iterator[pa.Table]:
    opener: Callable[..., Any] = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig") as file:
        lines = (line for line in file if line.strip())
        header = [next(lines, "")]
        if not header[0].startswith("# %ECSV"):
            raise ValueError("not Parquet, ECSV or a VOTable: `foldfit import` reads other tables")
        while header[-1].startswith("#"):
            header.append(next(lines, ""))
        # Gaia writes flags as ["False", ...], which astropy would read as all true.
        header = [line.replace("bool[null]", "json") for line in header]
        for rows in _whole_rows(lines):
            missing = [("", "0"), ("null", "0")]
            yield _from_astropy(Table.read(header + rows, format="ascii.ecsv", fill_values=missing))


def _whole_rows(lines: Iterator[str]) -> Iterator[list[str]]:
    for first in lines:
        rows, n_characters, n_quotes = [], 0, 0
        for line in itertools.chain([first], lines):
            rows.append(line)
            n_characters += len(line)
            n_quotes += line.count('"')
            if n_characters >= PIECE_CHARACTERS and n_quotes % 2 == 0:
                break
        yield rows


def _from_astropy(table: Table) -> pa.Table:
    columns = {}
    for name, column in table.columns.items():
        if isinstance(column, Time):
            columns[name] = _to_arrow(column.jd)
        elif isinstance(column, Column | units.Quantity):
            columns[name] = _to_arrow(np.ma.array(column.value), _to_usual_unit(column))
    return pa.table(columns)


def _to_usual_unit(column: Any) -> float:
    """The factor that brings a column to days, magnitudes or degrees."""
    for usual in (units.day, units.mag, units.deg):
        if isinstance(column.unit, units.UnitBase) and column.unit.is_equivalent(usual):
            return float(column.unit.to(usual))
    return 1.0


def _to_arrow(values: Any, factor: float = 1.0) -> pa.Array:
    data, mask = np.ma.getdata(values), np.ma.getmaskarray(values)
    if data.ndim > 1 or (data.dtype == object and any(np.ndim(cell) for cell in data)):
        cells: list[Any] = [np.ma.ravel(cell) if np.ndim(cell) else [] for cell in values]
        filled = [cell for cell in cells if len(cell)] or [[]]
        flat_mask = np.concatenate([np.ma.getmaskarray(cell) for cell in filled])
        flat = np.ma.array(np.concatenate(filled), mask=flat_mask)
        ends = np.cumsum([0, *map(len, cells)])
        return pa.LargeListArray.from_arrays(ends, _to_arrow(flat, factor))
    if factor != 1 and data.dtype.kind in "fiu":
        data = data.astype(float) * factor
    return pa.array(data.astype(data.dtype.newbyteorder("=")), mask=mask)
