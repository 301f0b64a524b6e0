"""The history's SQLite file: its tables, and how they are opened, filled and kept within a size."""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import groupby, product
from pathlib import Path

from msgspec import DecodeError, json

from edge_gslsf.errors import InputError
from edge_gslsf.state.messages import Alert
from edge_gslsf.state.plant import Action, Plant
from edge_gslsf.state.trends import COLUMNS, SECOND, Row, is_sound, thinned

FILE = "history.sqlite"
VERSION = 1
# Each trend is kept at three resolutions. By step in seconds, 0 for the rows as they came: how many of a
# point's newest rows stay. That is 2 days at the default interval, 139 days and 11 years.
# No step keeps fewer than a finer one. Counting rows, not days, means that a clock which
# jumps ahead deletes nothing.
ROWS_KEPT = {0: 20_000, 600: 20_000, 14_400: 25_000}
STEPS = list(ROWS_KEPT)
EVENTS_KEPT = 5_000
# New rows are only appended to `recent`, which touches few pages and so spares an SD card.
# Once there are this many, they are filed in `trends` by point and step.
RECENT_ROWS = 3_000
WORKING_BYTES = 2.5e6  # what `recent` and the rows of one filing take; the write-ahead log takes as much

# What using a damaged value ends in, where SQLite has noticed nothing.
SIGNS_OF_DAMAGE = (KeyError, TypeError, OverflowError, UnicodeDecodeError, DecodeError, zlib.error)

_TABLES = f"""
    PRAGMA page_size = 2048;
    PRAGMA auto_vacuum = INCREMENTAL;
    BEGIN;
    CREATE TABLE trends (point, step, time, PRIMARY KEY (point, step, time)) WITHOUT ROWID;
    CREATE TABLE recent (point, time);
    CREATE TABLE events (point, kind, time, body, UNIQUE (point, kind, time, body));
    CREATE TABLE plant (id INTEGER PRIMARY KEY, body);
    PRAGMA user_version = {VERSION};
    COMMIT;
"""
_NAMES = ", ".join(f'"{name}"' for name in COLUMNS)
_PUT_ROW = f"REPLACE INTO trends (point, step, time, {_NAMES}) VALUES (?, ?, ?{', ?' * len(COLUMNS)})"
_PUT_RECENT = f"INSERT INTO recent (point, time, {_NAMES}) VALUES (?, ?{', ?' * len(COLUMNS)})"
PUT_EVENT = "INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?)"
_ONE_STEP = "FROM trends WHERE point = ? AND step = ? AND time >= ? AND time < ?"


def open_to_write(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, check_same_thread=False)
    database.text_factory = bytes.decode
    try:
        if not _version(database, path):
            database.executescript(_TABLES)
        database.executescript("""
            PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;
            PRAGMA cache_size = -500; PRAGMA journal_size_limit = 0; PRAGMA wal_autocheckpoint = 500;
        """)
        present = _columns(database)
        with database:
            database.execute("BEGIN")
            for name, table in product(COLUMNS, ("trends", "recent")):
                if name not in present:  # so a new trend value needs no new version
                    database.execute(f'ALTER TABLE {table} ADD COLUMN "{name}"')
    except BaseException:
        database.close()
        raise
    return database


def open_to_read(path: Path) -> sqlite3.Connection | None:
    """None while there is no history. It creates no file, so it needs no right to write."""
    if not path.exists():
        return None
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    database = sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)
    try:
        if _version(database, path):
            return database
    except BaseException:
        database.close()
        raise
    database.close()
    return None


def _columns(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM pragma_table_info('trends')")}


def add_rows(database: sqlite3.Connection, rows: Sequence[tuple[str, Row]]) -> int:
    """Returns how many rows this filed in `trends`."""
    database.executemany(_PUT_RECENT, ((point, *row) for point, row in rows))
    (count,) = database.execute("SELECT coalesce(max(rowid), 0) FROM recent").fetchone()
    if count < RECENT_ROWS:
        return 0
    recent = database.execute(f"SELECT point, time, {_NAMES} FROM recent ORDER BY point, time").fetchall()
    for point, own in groupby(recent, lambda row: row[0]):
        _file(database, point, [row[1:] for row in own])
    database.execute("DELETE FROM recent")
    return count


def _file(database: sqlite3.Connection, point: str, rows: list[Row]) -> None:
    database.executemany(_PUT_ROW, ((point, 0, *row) for row in rows))
    for step in STEPS[1:]:
        width = step * SECOND
        rows = thinned(rows, width)
        for row in rows:
            start = row[0] - row[0] % width
            where = point, step, start, start + width
            earlier = database.execute(f"SELECT time, {_NAMES} {_ONE_STEP}", where).fetchall()
            database.execute(f"DELETE {_ONE_STEP}", where)
            database.execute(_PUT_ROW, (point, step, *thinned([*earlier, row], width)[0]))


def put_plant(database: sqlite3.Connection, plant: Plant) -> None:
    database.execute("REPLACE INTO plant VALUES (0, ?)", (zlib.compress(json.encode(plant)),))


def read_plant(database: sqlite3.Connection) -> Plant:
    found = database.execute("SELECT body FROM plant").fetchone()
    return json.decode(zlib.decompress(found[0]), type=Plant) if found else Plant()


def duration(database: sqlite3.Connection, point: str, span: tuple[int, int]) -> int:
    """About how many microseconds of the span the point's rows cover."""
    times = [
        database.execute(f"SELECT {end}(time) {_ONE_STEP}", (point, step, *span)).fetchone()[0]
        for step in STEPS
        for end in ("min", "max")
    ]
    found = [time for time in times if time is not None]
    return max(found) - min(found) if found else 0


def read_rows(
    database: sqlite3.Connection, point: str, span: tuple[int, int], resolution: float, columns: Sequence[str]
) -> list[Row]:
    """The fewest rows that are `resolution` microseconds apart or less; where those have gone, coarser.

    They come in no order.
    """
    present = _columns(database)
    names = ", ".join(f'"{name}"' if name in present else "NULL" for name in columns)
    finest = max(at for at, step in enumerate(STEPS) if step * SECOND <= resolution)
    start, end = span
    recent = f"SELECT time, {names} FROM recent WHERE point = ? AND time >= ? AND time < ?"
    rows = database.execute(recent, (point, start, end)).fetchall()
    for step, coarser in zip(STEPS[finest:], [*STEPS[finest + 1 :], None], strict=True):
        rows += database.execute(f"SELECT time, {names} {_ONE_STEP}", (point, step, start, end))
        oldest = database.execute("SELECT min(time) FROM trends WHERE point = ? AND step = ?", (point, step))
        if (time := oldest.fetchone()[0]) is not None and coarser:
            end = min(end, time - time % (coarser * SECOND))
    return rows


def prune(database: sqlite3.Connection, most_bytes: float, share: float) -> float:
    """Cut each point's rows to a `share` of the usual, or less until they fit. Returns the share."""
    points = [point for (point,) in database.execute("SELECT DISTINCT point FROM trends")]
    while True:
        with database:
            for point in points:
                _prune_point(database, point, share)
        if _bytes(database, "page_count - freelist_count") <= most_bytes or share < 0.001:
            break
        share *= 0.9
    if _bytes(database, "page_count") > most_bytes + WORKING_BYTES:  # else new rows will fill the free pages
        database.executescript("PRAGMA incremental_vacuum")
    return share


def _bytes(database: sqlite3.Connection, pages: str) -> int:
    tables = "pragma_page_count, pragma_freelist_count, pragma_page_size"
    return database.execute(f"SELECT ({pages}) * page_size FROM {tables}").fetchone()[0]


def _prune_point(database: sqlite3.Connection, point: str, share: float) -> None:
    for step, coarser in zip(STEPS, [*STEPS[1:], STEPS[-1]], strict=True):
        where = "FROM trends WHERE point = ? AND step = ?"
        kept = round(ROWS_KEPT[step] * share)
        query = f"SELECT time {where} ORDER BY time DESC LIMIT 1 OFFSET {kept}"
        for (time,) in database.execute(query, (point, step)).fetchall():
            # Whole coarser steps only, so that the coarser rows begin exactly where these end.
            database.execute(f"DELETE {where} AND time < ?", (point, step, time - time % (coarser * SECOND)))
    kept = max(100, round(EVENTS_KEPT * share))
    older = (
        f"SELECT rowid FROM events WHERE point = ? AND kind = 'alert' ORDER BY 1 DESC LIMIT -1 OFFSET {kept}"
    )
    database.execute(f"DELETE FROM events WHERE rowid IN ({older})", (point,))


def salvage(damaged: Path, database: sqlite3.Connection) -> None:
    """Copy what can be read. After a bad page, reading from the other end reaches the rows behind it."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(damaged)) as source:
        source.text_factory = lambda text: text.decode(errors="replace")
        for way in "ASC", "DESC":
            with database:
                query = f"SELECT point, step, time, {_NAMES} FROM trends ORDER BY 1 {way}, 2 {way}, 3 {way}"
                database.executemany(_PUT_ROW, (row for row in _readable(source, query) if _is_filed(row)))
                query = f"SELECT point, time, {_NAMES} FROM recent ORDER BY rowid {way}"
                for point, *row in _readable(source, query):
                    if _is_filed((point, 0, *row)):
                        _file(database, point, [tuple(row)])
                query = f"SELECT * FROM events ORDER BY rowid {way}"
                database.executemany(PUT_EVENT, (row for row in _readable(source, query) if _is_event(row)))


def _readable(source: sqlite3.Connection, query: str) -> Iterator[Row]:
    with suppress(sqlite3.Error, UnicodeDecodeError):
        yield from source.execute(query)


def _is_filed(row: Row) -> bool:
    return isinstance(row[0], str) and row[1] in STEPS and is_sound(row[2:])


def _is_event(row: Row) -> bool:
    with suppress(*SIGNS_OF_DAMAGE):
        return bool(json.decode(row[3], type={"alert": Alert, "action": Action}[row[1]]))
    return False


def _version(database: sqlite3.Connection, path: Path) -> int:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if VERSION < version < 100:  # any other number is damage
        raise InputError(f"{path} is from a newer edge-gslsf; upgrade, or move it away")
    return version
