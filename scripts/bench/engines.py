"""Command lines for the query engines, at their best fair settings.

Nothing is sniffed or inferred, and rows may come in any order. Keyword arguments give columns a type; the
rest are text, but for `id` and `ts` where integers proved faster.
"""

import re
import shlex

COLUMNS = {"fact": ["id", "user", "cat", "amount", "ts", "note"], "dim": ["user", "country", "account", "plan"]}
INTEGERS = {"id": "Int32", "ts": "Int32"}


def _tables(query: str, extension: str) -> dict[str, str]:
    """The file of each table that a query uses."""
    return {table: f"{table}.{extension}" for table in COLUMNS if re.search(rf"\b{table}\b", query)}


def _types(table: str, default: str, typed: dict[str, str]) -> dict[str, str]:
    return {column: typed.get(column, default) for column in COLUMNS[table]}


def duckdb(query: str, extension: str = "tsv", program: str = "duckdb", **typed: str) -> str:
    dialect = "header true, delim ','" if extension == "csv" else "header false, delim '\\t', quote ''"
    reading = "header=true" if extension == "csv" else "header=false, delim='\\t', quote='', escape=''"
    statements = ["SET preserve_insertion_order=false"]
    for table, file in _tables(query, extension).items():
        options = f"auto_detect=false, {reading}, columns={_types(table, 'VARCHAR', typed)}"
        statements.append(f"CREATE VIEW {table} AS FROM read_csv('{file}', {options})")
    statements.append(f"COPY ({query}) TO 'out' (format csv, {dialect})")
    return shlex.join([program, "-c", "; ".join(statements)])


def polars(query: str, extension: str = "tsv", sink: str = "'out'", **typed: str) -> str:
    """The query makes a lazy frame, and `sink` is the first arguments of its sink_csv."""
    reading = "" if extension == "csv" else "has_header=False, separator='\\t', quote_char=None, "
    writing = "" if extension == "csv" else "include_header=False, separator='\\t', quote_style='never', "
    lines = ["import polars as pl"]
    for table, file in _tables(query, extension).items():
        types = _types(table, "String", INTEGERS | typed)
        schema = ", ".join(f"{column}=pl.{kind}" for column, kind in types.items())
        lines.append(f"{table} = pl.scan_csv('{file}', {reading}schema=dict({schema}))")
    lines.append(f"{query}.sink_csv({sink}, {writing}mkdir=True, engine='streaming')")
    return shlex.join(["python", "-c", "\n".join(lines)])


def chdb(query: str, extension: str = "tsv", **typed: str) -> str:
    """The query has {fact} and {dim} for its tables. There is no CSV form, as ClickHouse quotes all text."""
    sources = {}
    for table, file in _tables(query, extension).items():
        types = _types(table, "String", INTEGERS | typed)
        schema = ", ".join(f"{column} {kind}" for column, kind in types.items())
        sources[table] = f"file('{file}', TSV, '{schema}') AS {table}"
    statement = f"INSERT INTO FUNCTION file('out', TSV) {query.format(**sources)}"
    return shlex.join(["python", "-c", f"import chdb; chdb.query({statement!r})"])
