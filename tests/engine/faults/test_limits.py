"""Past a limit the real command refuses clearly, within a cap on its memory and CPU time, and writes no result."""

import gzip
import re
import sys
import zipfile

import pytest

from chainsheet.engine.commands.locking import sole_run
from chainsheet.engine.commands.options import Options
from chainsheet.engine.model import limits
from chainsheet.engine.model.problems import Refused
from chainsheet.engine.xlsx.file_book import FileBook
from chainsheet.engine.xlsx.zipping import new_member, write_zip
from support.chains import command_line, make_book, run_chain
from support.processes import capped, chainsheet
from support.servers import Answer, web_server
from support.workbooks import FIRST_SHEET, book_of_xml, parts, rewrite_parts

# Each thread's stack counts as memory.
CAPS = "os.environ['POLARS_MAX_THREADS'] = os.environ['OPENBLAS_NUM_THREADS'] = '2'\n" + capped(DATA=2**30, CPU=30)
TWO_TABLES = "L | Sequence | | {0}\nR | Sequence | | {0}\n| | into | Other\n"
TEXTS = '{} | Sequence | | 400000\n{} | Calculate | [Name] | "n" & [Number]\n'
PAST_A_LIMIT = {
    "rows on a sheet": ("| Sequence | | 1048576", "1,048,576"),
    "columns on a sheet": ('| Records | | {"a": 1, "b": 2}\n| Write sheet | | Result!XFD5', "16,384"),
    "characters in a cell": ('| Calculate | [Long] | REPT("x", 20000) & REPT("y", 20000)', "32,767"),
    "characters in a formula": ("| Calculate | [A] | 1" + "+1" * 10_000, "8,192"),
    "nesting in a formula": ("| Calculate | [A] | " + "(" * 4_000 + "1" + ")" * 4_000, "more than 64"),
    "nesting in typed JSON": ("| Records | | " + "[" * 16_000 + "]" * 16_000, "more than 100"),
    "turns": ("| Repeat until | | Main\n| | until | FALSE\n| | max turns | 10001", "10,?000"),
    "exits": ("| Distribute | | 1000000000", "100"),
    "pivot": ("| Sequence | | 500000\n| Pivot | | Number\n| | [N] | COUNT([Number])", "10,000"),
    "transpose": ("| Sequence | | 500000\n| Transpose", "10,000"),
    "cross join": (TWO_TABLES.format(100_000) + "| Join | with | R | L\n| | kind | cross", "200,000,000"),
    "join on one repeated key": (
        "| Sequence | | 100000\nL | Set fields | [Key] | k\nR | Select | | Key\n| Join | with | R | L\n| | on | Key",
        "200,000,000",
    ),
    "join on a range": (TWO_TABLES.format(100_000) + "| Join | with | R | L\n| | on | Number >= Other", "200,000,000"),
    "comparisons": (
        TEXTS.format("", "L") + TEXTS.format("", "R") + "| Fuzzy match | with | R | L\n| | on | Name",
        "100,000,000,000",
    ),
    "sequence": ("| Sequence | | 1000000000000", "200,000,000"),
    "hierarchy": (
        "| Sequence | | 100000\n| Calculate | [Above] | IF([Number] > 1, [Number] - 1, NA())\n| | on error | blank\n"
        "| Hierarchy | | Number\n| | parent | Above\n| | give | ancestors",
        "200,000,000",
    ),
}
ENTITIES = "".join(f'<!ENTITY e{level} "{f"&e{level - 1};" * 10}">' for level in range(1, 11))

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")


def refusal(folder, chain, sheets=None, before=""):
    book = make_book(folder / "book.xlsx", {"Chain Main": f"{chain}\n| Write sheet | | Result", **(sheets or {})})
    return refusal_of(book, before)


def refusal_of(book, before=""):
    code, said = chainsheet("run", book, "Main", "--trust", before=f"{CAPS}\n{before}")
    assert code in (1, 2), said[:1000]
    assert "could not be worked out" not in said
    assert "Saved" not in said or "Result" not in FileBook(book).sheet_names()
    return said


def with_a_swollen_part(path, part, megabytes):
    """One compressed megabyte of spaces is repeated, so nothing large is ever held."""
    content = parts(path)
    members = {name: new_member(name, [data]) for name, data in content.items()}
    head, mark, tail = content[part].rpartition(b"</")
    spaces = b" " * 2**20
    member, (first, _, *last) = members[part] = new_member(part, [head, spaces, mark + tail])
    deflater = zipfile.zlib.compressobj(9, wbits=-15)
    blocks = [first, *[deflater.compress(spaces) + deflater.flush(zipfile.zlib.Z_FULL_FLUSH)] * megabytes, *last]
    member.file_size, member.compress_size = len(content[part]) + megabytes * 2**20, sum(map(len, blocks))
    members[part] = member, blocks
    with path.open("wb") as file:
        write_zip(file, members.values())
    return path


@linux_only
@pytest.mark.parametrize(("chain", "limit"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_a_chain_past_a_limit(tmp_path, chain, limit):
    assert re.search(limit, refusal(tmp_path, chain))


@linux_only
def test_calls_too_deep(tmp_path):
    chains = {f"Chain C{depth}": f"| Call | | C{depth + 1}" for depth in range(limits.CALL_DEPTH + 1)}
    chains[f"Chain C{len(chains)}"] = "| Finish"
    assert "more than 100 deep" in refusal(tmp_path, "| Call | | C0", chains)


@linux_only
@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("deep.json", lambda: '{"a":' * 500_000 + "1" + "}" * 500_000, "more than 100 levels"),
        ("deep.xml", lambda: "<a>" * 500_000 + "1" + "</a>" * 500_000, "more than 200 levels"),
    ],
    ids=["json", "xml"],
)
def test_a_file_past_a_limit(tmp_path, name, content, limit):
    (tmp_path / name).write_text(content())
    assert limit in refusal(tmp_path, f"| Read file | | {name}")


@linux_only
@pytest.mark.parametrize("dimension", ['<dimension ref="A1:XFD1048576"/>', '<dimension ref="A1"/>', ""])
def test_a_sheet_with_a_cell_in_each_corner(tmp_path, dimension):
    corners = '<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    path = book_of_xml(tmp_path / "far.xlsx", corners).path
    rewrite_parts(path, {FIRST_SHEET: lambda text: text.replace("<sheetData>", f"{dimension}<sheetData>")})
    assert "200,000,000 cells" in refusal(tmp_path, "| Read file | | far.xlsx")


@linux_only
@pytest.mark.parametrize(
    ("part", "megabytes", "limit"), [(FIRST_SHEET, 17_000, "16 GB"), ("xl/styles.xml", 2_000, "500 times")]
)
def test_a_workbook_that_unzips_to_too_much(tmp_path, part, megabytes, limit):
    path = with_a_swollen_part(make_book(tmp_path / "swollen.xlsx", {"Chain Main": "| Finish"}), part, megabytes)
    assert limit in refusal_of(path)
    assert limit in refusal(tmp_path, "| Read file | | swollen.xlsx")


@linux_only
@pytest.mark.parametrize("ending", ["csv", "json", "xml"])
def test_a_gzip_file_that_unzips_to_too_much(tmp_path, ending):
    start = {"csv": b"a\n", "json": b'[{"a": 1}', "xml": b"<a><b>1</b>"}[ending]
    (tmp_path / f"in.{ending}.gz").write_bytes(gzip.compress(start) + gzip.compress(b"\n" * 2**24) * 1_100)
    assert "unzips to more than" in refusal(tmp_path, f"| Read file | | in.{ending}.gz")


@linux_only
def test_a_reply_that_says_it_is_too_large(tmp_path):
    with web_server({"/": Answer(b"a\n1\n", headers={"Content-Length": 2**31})}) as site:
        assert "sends more than 1,024 MB" in refusal(tmp_path, f"| Read URL | | {site.url}")


@linux_only
def test_pages_with_no_end(tmp_path):
    def page(heard):
        number = int(heard.query.get("page", 0))
        return {"rows": [{"n": number}], "next": f"/?page={number + 1}"}

    lowered = "from chainsheet.engine.model import limits; limits.PAGES = 50"
    with web_server({"/": page}) as site:
        said = refusal(tmp_path, f"| Read URL | | {site.url}\n| | records | rows\n| | next | next", before=lowered)
        assert ("50 pages" in said, len(site.heard)) == (True, 50)


@linux_only
def test_entities_that_multiply(tmp_path):
    (tmp_path / "in.xml").write_text(f'<!DOCTYPE a [<!ENTITY e0 "ha">{ENTITIES}]><a><b c="&e10;">&e10;</b></a>')
    assert "entit" in refusal(tmp_path, "| Read file | | in.xml").partition("in.xml")[2].lower()


@pytest.mark.parametrize("name", ["in.xml", "in.html", "in.xlsx"])
def test_an_entity_reads_no_file(tmp_path, name):
    (private := tmp_path / "private.txt").write_text("confidential")
    declared = f'<!DOCTYPE table [<!ENTITY e SYSTEM "{private.as_uri()}">]>'
    if name == "in.xlsx":
        path = book_of_xml(tmp_path / name, '<row r="1"><c r="A1" t="inlineStr"><is><t>a&e;</t></is></c></row>').path
        book = rewrite_parts(path, {FIRST_SHEET: lambda text: declared + text})
        assert book.read_grid("Sheet1").cell(1, 1).value == "a"
    else:
        (tmp_path / name).write_text(f"{declared}<table><tr><td>a&e;</td></tr><tr><td>b&e;</td></tr></table>")
    code, *said = command_line("peek", tmp_path / name)
    assert (code in (0, 1), "confidential" in "".join(said), "foresee" in "".join(said)) == (True, False, False)


def test_a_run_does_not_wait_for_another_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WAIT_FOR_ANOTHER_RUN_SECONDS", 0.2)
    with sole_run(tmp_path / "book.xlsx", Options().monitor), pytest.raises(Refused, match="has not ended"):
        run_chain(tmp_path, "| Finish")
