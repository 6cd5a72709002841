"""Each reader and writer beside pandas, on a small file and a large one."""

import json
from functools import partial

import pandas as pd
import polars as pl
from harness import Case, Race, step_runner

from chainsheet.engine.formats.writing import write_rows
from support.needs import convert_with_libreoffice
from support.reading import binary_workbook

SIZES = {"small": 1_000, "large": 200_000}
READERS = {
    "csv": partial(pd.read_csv, parse_dates=["Day"]),
    "csv.gz": partial(pd.read_csv, parse_dates=["Day"]),
    "xlsx": partial(pd.read_excel, engine="openpyxl"),
    **dict.fromkeys(("xls", "xlsb", "ods"), partial(pd.read_excel, engine="calamine")),
    "json": pd.read_json,
    "jsonl": partial(pd.read_json, lines=True),
    "xml": pd.read_xml,
    "html": lambda path: pd.read_html(path)[0],
    "txt": pd.read_fwf,
    "parquet": pd.read_parquet,
}
WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "json": lambda table, path: table.to_json(path, orient="records", date_format="iso"),
    "jsonl": lambda table, path: table.to_json(path, orient="records", date_format="iso", lines=True),
    "xml": lambda table, path: table.to_xml(path, index=False),
    "parquet": lambda table, path: table.to_parquet(path),
}
# Pandas needs minutes for these at the full size, and an xls cannot hold it.
FEWER_ROWS = {"html": 10, "ods": 4, "xml": 4, "xls": 4, "xlsb": 4}


def sales(count, seed=1):
    def draw(salt, below):
        return (pl.int_range(count).hash(seed * 100 + salt) % below).cast(pl.Int64)

    return pl.select(
        Id=pl.int_range(count) + 1,
        Day=(draw(1, 900) + 19_000).cast(pl.Date),
        Region="R" + draw(2, 12).cast(pl.String),
        Customer="Customer-" + draw(3, 5_000).cast(pl.String),
        SKU="P" + draw(4, 2_000).cast(pl.String),
        Qty=draw(5, 50) + 1,
        Price=(draw(6, 100_000) / 100).round(2),
        Discount=(draw(7, 30) / 100).round(2),
        Channel="C" + draw(8, 4).cast(pl.String),
        Store=draw(9, 300),
    )


def rows_for(ending, size, scale):
    return sales(max(int(SIZES[size] * scale / (FEWER_ROWS.get(ending, 1) if size == "large" else 1)), 20))


def same_rows(ours, theirs):
    assert ours.shape == theirs.shape
    assert ours["Qty"].sum() == theirs["Qty"].sum()
    assert abs(ours["Price"].sum() - theirs["Price"].sum()) < 0.01


def save(rows, path):
    if path.suffix == ".html":
        rows.to_pandas().to_html(path, index=False)
    elif path.suffix in (".xls", ".ods"):
        save(rows, path.with_suffix(".xlsx"))
        convert_with_libreoffice([path.with_suffix(".xlsx")], path.suffix[1:], path.parent)
    elif path.suffix == ".xlsb":
        path.write_bytes(binary_workbook([rows.columns, *rows.cast({"Day": pl.String}).rows()]))
    elif path.suffix == ".txt":
        texts = pl.concat([pl.DataFrame({name: [name] for name in rows.columns}), rows.cast(pl.String)])
        texts.select(pl.concat_str(pl.all().str.pad_end(24))).write_csv(path, include_header=False)
    else:
        write_rows(rows.lazy(), path)


def reading(ending, size, folder, scale):
    path = folder / f"in.{ending}"
    save(rows_for(ending, size, scale), path)
    return Race(step_runner(folder, "Read file", [(None, path.name)], None), partial(READERS[ending], path), same_rows)


def writing(ending, size, folder, scale):
    rows = rows_for(ending, size, scale)
    ours, theirs = folder / f"ours.{ending}", folder / f"theirs.{ending}"
    write = step_runner(folder, "Write file", [(None, ours.name)], rows)
    return Race(
        lambda: (ours.unlink(missing_ok=True), write()),
        partial(WRITERS[ending], rows.to_pandas(), theirs),
        lambda *_: same_rows(*map(READERS[ending], (ours, theirs))),
    )


def dressed_csv(folder, scale):
    path = folder / "in.csv"
    rows_for("csv", "large", scale).write_csv(
        path, separator=";", decimal_comma=True, date_format="%d.%m.%Y", quote_style="non_numeric"
    )
    peer = partial(pd.read_csv, path, sep=";", decimal=",", parse_dates=["Day"], date_format="%d.%m.%Y")
    return Race(step_runner(folder, "Read file", [(None, path.name), ("locale", "de-DE")], None), peer, same_rows)


def nested_json(through_lists, folder, scale):
    path, line = folder / "in.json", pl.struct("SKU", "Qty", "Price")
    rows, order = rows_for("json", "large", scale), ["Id", "Day", pl.struct("Region", "Customer").alias("Buyer")]
    if through_lists:
        rows.select(*order, Lines=pl.concat_list(line, line.reverse())).write_json(path)
        meta = ["Id", "Day", ["Buyer", "Region"], ["Buyer", "Customer"]]
        settings, shape = [("records", "Lines")], {"record_path": "Lines", "meta": meta}
    else:
        rows.select(*order, "Qty", "Price").write_json(path)
        settings, shape = [], {}
    ours = step_runner(folder, "Read file", [(None, path.name), *settings], None)
    return Race(ours, lambda: pd.json_normalize(json.loads(path.read_bytes()), **shape), same_rows)


def nested_xml(folder, scale):
    path = folder / "in.xml"
    names = ["Id", "Day", "Region", "Customer", "Qty", "Price"]
    order = pl.format(
        '<Order Id="{}"><Day>{}</Day><Buyer><Region>{}</Region><Customer>{}</Customer></Buyer>'
        "<Qty>{}</Qty><Price>{}</Price></Order>",
        *names,
    )
    path.write_text(f"<Orders>{rows_for('xml', 'large', scale).select(order.str.join()).item()}</Orders>")
    peer = partial(pd.read_xml, path, iterparse={"Order": names}, parse_dates=["Day"])
    return Race(step_runner(folder, "Read file", [(None, path.name)], None), peer, same_rows)


def html_with_spans(folder, scale):
    path, first = folder / "in.html", pl.int_range(pl.len()) % 4 == 0
    rows = rows_for("html", "large", scale)
    cells = [pl.format("<td>{}</td>", name) for name in rows.columns if name != "Region"]
    spanning = pl.when(first).then(pl.format('<td rowspan="4">{}</td>', "Region")).otherwise(pl.lit(""))
    body = rows.head(rows.height // 4 * 4).select(pl.concat_str(pl.lit("<tr>"), spanning, *cells).str.join("</tr>"))
    header = "".join(f"<th>{name}</th>" for name in ["Region", *rows.drop("Region").columns])
    path.write_text(f"<table><tr>{header}</tr>{body.item()}</tr></table>")
    return Race(step_runner(folder, "Read file", [(None, path.name)], None), partial(READERS["html"], path), same_rows)


def folder_of_workbooks(folder, scale):
    paths = [folder / f"in/{number}.xlsx" for number in range(max(int(200 * scale), 2))]
    for seed, path in enumerate(paths):
        save(sales(200, seed), path)
    ours = step_runner(folder, "Read file", [(None, "in/*.xlsx")], None)
    return Race(ours, lambda: pd.concat(map(READERS["xlsx"], paths)), same_rows)


def converting(folder, scale):
    rows = rows_for("csv", "large", scale * 5).cast(pl.String)
    table = rows.to_pandas()
    settings = [("[Qty]", "whole number"), ("[Price]", "number"), ("[Day]", "date"), ("locale", "en-GB")]

    def peer():
        numbers = {name: pd.to_numeric(table[name], errors="coerce") for name in ("Qty", "Price")}
        return table.assign(Day=pd.to_datetime(table["Day"], errors="coerce"), **numbers)

    return Race(step_runner(folder, "Convert", settings, rows), peer, same_rows)


def cases():
    for size in SIZES:
        goal = 0.5 if size == "large" else None
        for ending in READERS:
            yield Case(f"read {ending}, {size}", "pandas", partial(reading, ending, size), goal)
        for ending in WRITERS:
            yield Case(f"write {ending}, {size}", "pandas", partial(writing, ending, size), goal)
    yield Case("read csv with quotes and decimal commas", "pandas", dressed_csv, 0.5)
    yield Case("read nested json", "pandas", partial(nested_json, False), 0.5)
    yield Case("read json through lists", "pandas", partial(nested_json, True), 0.5)
    yield Case("read nested xml", "pandas", nested_xml, 0.5)
    yield Case("read html with spans", "pandas", html_with_spans, 0.5)
    yield Case("read 200 workbooks", "pandas", folder_of_workbooks, 0.2)
    yield Case("Convert", "pandas", converting, 0.5)
