"""Small files with the faults that people meet. Each has the table it must give, or words of its refusal."""

import gzip
import io
import json
import re
from datetime import date, datetime, time

import openpyxl
import pytest

from chainsheet.engine.model.problems import ChainsheetError
from support.reading import binary_workbook, read, rewritten, workbook, zipped

SHEET = "xl/worksheets/sheet1.xml"
SALES = [["Region", "Product", "Sales"], ["North", "Bolts", 100], ["North", "Nuts", 250.5], ["South", "Bolts", 75]]
SALES_CSV = "".join(",".join(map(str, row)) + "\n" for row in SALES)


def table(*rows):
    return [list(row) for row in rows]


def after_another_sheet(first, second, state="visible"):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, first), (book.create_sheet("Data"), second)):
        for row in rows:
            sheet.append(row)
    book.worksheets[0].sheet_state, book.active = state, 1
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def formatted(area, code):
    def edit(sheet):
        for (cell,) in sheet[area]:
            cell.number_format = code

    return edit


CASES = {
    "sep line": ("sep=;\r\nA;B\r\nx;1,5\r\ny;2\r\n", table(("A", "B"), ("x", 1.5), ("y", 2))),
    "sep line bom utf16": ("sep=\t\r\nA\tB\r\nx\t1\r\n".encode("utf-16"), table(("A", "B"), ("x", 1))),
    "sep line bom": ("\ufeffsep=|\nA|B\nx,y|1\n", table(("A", "B"), ("x,y", 1))),
    "cr only": (SALES_CSV.replace("\n", "\r"), SALES),
    "crcrlf": (SALES_CSV.replace("\n", "\r\r\n"), SALES),
    "mixed ends": ("Region,Product,Sales\r\nNorth,Bolts,100\nNorth,Nuts,250.5\r\nSouth,Bolts,75", SALES),
    "trailing rows": ("A,B\nx,1,\ny,2,\n", table(("A", "B"), ("x", 1), ("y", 2))),
    "trailing header": ("A,B,\nx,1\ny,2\n", table(("A", "B"), ("x", 1), ("y", 2))),
    "trailing some": ("A,B\nx,1,\ny,2\nz,3,,\n", table(("A", "B"), ("x", 1), ("y", 2), ("z", 3))),
    "trailing some blank last": ("A,B,C\nx,1,,\ny,2,k,\n", table(("A", "B", "C"), ("x", 1, None), ("y", 2, "k"))),
    "empty seps": (";;\n;;\nA;B;C\n;;\nx;1;2\n;;\n;;\n", table(("A", "B", "C"), ("x", 1, 2))),
    "padded title": ("Sales report,,\nRun on,2025-03-31,\n,,\n" + SALES_CSV, SALES),
    "account lines": (
        '"Kontonummer:";"DE12 3456";\n"Von:";"01.03.2025";\n"Bis:";"31.03.2025";\n"Kontostand vom 31.03.2025:";"1.234,56 EUR";\n\n"Buchungstag";"Text";"Betrag (EUR)";\n"14.03.2025";"Miete";"-800,00";\n"15.03.2025";"Lohn";"2.100,50";\n',
        table(("Buchungstag", "Text", "Betrag (EUR)"), ("2025-03-14", "Miete", -800), ("2025-03-15", "Lohn", 2100.5)),
    ),
    "summary table above": (
        'Description,,Summary Amt.\nBeginning balance as of 03/01/2025,,"1,000.00"\nTotal credits,,"500.00"\nTotal debits,,"-20.00"\nEnding balance as of 03/31/2025,,"1,480.00"\n\nDate,Description,Amount,Running Bal.\n03/01/2025,Beginning balance,,"1,000.00"\n03/14/2025,Pay,"500.00","1,500.00"\n03/20/2025,Fee,"-20.00","1,480.00"\n',
        table(
            ("Date", "Description", "Amount", "Running Bal."),
            ("2025-03-01", "Beginning balance", None, 1000),
            ("2025-03-14", "Pay", 500, 1500),
            ("2025-03-20", "Fee", -20, 1480),
        ),
    ),
    "hash comments": (
        "# ------\n# All Web Site Data, by page\n# 20250301-20250331\n# ------\n\nPage,Views\n/home,10\n/a,3\n",
        table(("Page", "Views"), ("/home", 10), ("/a", 3)),
    ),
    "title with comma": (
        "Sales by region, March 2025\nRegion,Sales\nNorth,1\nSouth,2\n",
        table(("Region", "Sales"), ("North", 1), ("South", 2)),
    ),
    "title comma semicolon file": (
        "Umsatz, Stand März, vorläufig\nRegion;Umsatz\nNord;1,5\nSüd;2,25\n",
        table(("Region", "Umsatz"), ("Nord", 1.5), ("Süd", 2.25)),
    ),
    "title all text": (
        "Staff list\nName,Team\nAnn,Red\nBob,Blue\n",
        table(("Name", "Team"), ("Ann", "Red"), ("Bob", "Blue")),
    ),
    "title one col": ("Codes to order\n\nSKU\n0012\n0013\n", table(["SKU"], ["0012"], ["0013"])),
    "title one row": (
        "Statement\nAccount,12345678\n\nDate,Text,Amount\n2025-03-01,Fee,2\n",
        table(("Date", "Text", "Amount"), ("2025-03-01", "Fee", 2)),
    ),
    "quote inside quoted": (
        'A,B\n"He said "hi" to me",1\nx,2\n',
        table(("A", "B"), ('He said "hi" to me', 1), ("x", 2)),
    ),
    "inch at end quoted": ('A,B\n"Pipe 3/4"",1\n"x",2\n', table(("A", "B"), ('Pipe 3/4"', 1), ("x", 2))),
    "backslash quote": ('A,B\n"a \\"b\\", c",1\n', table(("A", "B"), ('a "b", c', 1))),
    "quote lead": ('A,B\n"Big" Joe,1\nx,2\n', table(("A", "B"), ('"Big" Joe', 1), ("x", 2))),
    "space before quote": ('A, B, C\nx, "p, q", 1\n', table(("A", "B", "C"), ("x", "p, q", 1))),
    "unclosed then quoted": ('A,B,C\nP1,2,"left at gate\nP2,3,"ok"\nP3,4,x\n', "line 2"),
    "unclosed last": ('A,B\nx,1\ny,"cut', "line 3"),
    "multiline": ('A,B\n"x\n\ny",1\nz,2\n', table(("A", "B"), ("x\n\ny", 1), ("z", 2))),
    "multiline then extra": ('A,B\n"x\ny",1\nz,2,3\n', "line 4"),
    "extra last": ("A,B,C\nx,y,1\nz,w,2\nBirch, Oak,Leeds,3\n", "line 4"),
    "extra all": ("A,B\nx,1,5\ny,2,5\n", "line 2"),
    "extra only row": ("Supplier,City,Amount\nBirch, Oak,Leeds,120\n", "line 2"),
    "extra text first": ("Name,City\nSmith, John,Leeds\nJones,York\nMoss,Hull\n", "line 2"),
    "extra late": ("A,B\n" + "x,1\n" * 3000 + "y,2,3\n" + "x,1\n", "line 3002"),
    "short mid": ("A,B,C\nx,1,2\ny,3\nz,4,5\n", "line 3"),
    "short first": ("A,B,C\ny\nx,1,2\nz,4,5\n", "line 2"),
    "short last": ("A,B,C\nx,1,2\nz,4,5\ny,3", "line 4"),
    "cut last word": ("Name,City,Amount\nAnn,Leeds,2\nBob,York,5\nCar", "line 4"),
    "late letter": (
        "Id,N\n" + "".join(f"{i},1\n" for i in range(1, 1500)) + "15A,1\n",
        table(("Id", "N"), *[(str(i), 1) for i in range(1, 1500)], ("15A", 1)),
    ),
    "late zero": (
        "Id,N\n" + "".join(f"{i},1\n" for i in range(1, 1500)) + "015,1\n",
        table(("Id", "N"), *[(str(i), 1) for i in range(1, 1500)], ("015", 1)),
    ),
    "late value": ("Id,N\n" + "x,\n" * 1500 + "y,2.5\n", table(("Id", "N"), *[("x", None)] * 1500, ("y", 2.5))),
    "late date": (
        "Id,N\n" + "x,\n" * 1500 + "y,2025-03-01\n",
        table(("Id", "N"), *[("x", None)] * 1500, ("y", "2025-03-01")),
    ),
    "codes e": ("Code,N\n12E3,1\n45E1,2\n1E5,3\n", table(("Code", "N"), ("12E3", 1), ("45E1", 2), ("1E5", 3))),
    "codes e among digits": ("Code,N\n1234,1\n2e10,2\n", table(("Code", "N"), ("1234", 1), ("2e10", 2))),
    "codes d": ("Code,N\n12D3,1\n0x1F,2\n1_000,3\n", table(("Code", "N"), ("12D3", 1), ("0x1F", 2), ("1_000", 3))),
    "inf nan": ("Name,N\nNan,1\nInf,2\nnull,3\n", table(("Name", "N"), ("Nan", 1), ("Inf", 2), ("null", 3))),
    "genes": ("Gene,N\nSEPT2,1\nMARCH1,2\nDEC1,3\n", table(("Gene", "N"), ("SEPT2", 1), ("MARCH1", 2), ("DEC1", 3))),
    "t f": ("Sex,N\nF,1\nF,2\nT,3\n", table(("Sex", "N"), ("F", 1), ("F", 2), ("T", 3))),
    "versions": ("Section,N\n1.1,1\n1.10,2\n1.2.1,3\n", table(("Section", "N"), ("1.1", 1), ("1.10", 2), ("1.2.1", 3))),
    "card16": ("Card,N\n4111111111111111,1\n", table(("Card", "N"), ("4111111111111111", 1))),
    "phones": (
        "Phone,N\n+441632960001,1\n+441632960002,2\n",
        table(("Phone", "N"), ("+441632960001", 1), ("+441632960002", 2)),
    ),
    "eq text": ('Zip,N\n="00123",1\n="10400",2\n', table(("Zip", "N"), ("00123", 1), ("10400", 2))),
    "eq text quoted": ('Zip,N\n"=""00123""",1\n"=""10400""",2\n', table(("Zip", "N"), ("00123", 1), ("10400", 2))),
    "trailing minus": ("T;B\na;1.234,50-\nb;12,00\n", table(("T", "B"), ("a", -1234.5), ("b", 12))),
    "swiss": ("T;B\na;1'234.50\nb;-12.05\n", table(("T", "B"), ("a", 1234.5), ("b", -12.05))),
    "french": ("T;B\na;1\u202f234,50\u00a0€\nb;-12,05 €\n", table(("T", "B"), ("a", 1234.5), ("b", -12.05))),
    "lakh": ('T,B\na,"₹1,23,456.50"\nb,₹12\n', table(("T", "B"), ("a", 123456.5), ("b", 12))),
    "percent": ("T,B\na,12.5%\nb,-3%\nc,7.1 %\n", table(("T", "B"), ("a", 0.125), ("b", -0.03), ("c", 0.071))),
    "percent comma": ("T;B\na;12,5 %\nb;3%\n", table(("T", "B"), ("a", 0.125), ("b", 0.03))),
    "unicode minus": ("T,B\na,−4.5\nb,3\n", table(("T", "B"), ("a", -4.5), ("b", 3))),
    "two currencies": ("T,B\na,$4.50\nb,€3.00\n", table(("T", "B"), ("a", "$4.50"), ("b", "€3.00"))),
    "thousands quoted": (
        'T,B\na,"1,250"\nb,"12,500"\nc,"1,000,000"\n',
        table(("T", "B"), ("a", 1250), ("b", 12500), ("c", 1000000)),
    ),
    "thousands quoted doubt": ('Text,Betrag\na,"1,250"\nb,"12,500"\n', "Betrag"),
    "thousands quoted small": (
        'Text,Amount\na,"1,250"\nb,980\nc,12.5\n',
        table(("Text", "Amount"), ("a", 1250), ("b", 980), ("c", 12.5)),
    ),
    "comma in comma": (
        'T,B\na,"4,5"\nb,"1.250,75"\nc,2.000\n',
        table(("T", "B"), ("a", 4.5), ("b", 1250.75), ("c", 2000)),
    ),
    "contradict marks": ("Text;Betrag\na;1,5\nb;2.5\n", "Betrag"),
    "zero three": ("T;B\na;0.125\nb;1.250\n", table(("T", "B"), ("a", 0.125), ("b", 1.25))),
    "tab doubt": ("Text\tBetrag\na\t1,250\nb\t2,500\n", "Betrag"),
    "two cols own evidence": ("A;B\n1,5;2.5\n1,250;1.250\n", table(("A", "B"), (1.5, 2.5), (1.25, 1.25))),
    "month first": ("I,D\na,3/4/2025\nb,12/25/2025\n", table(("I", "D"), ("a", "2025-03-04"), ("b", "2025-12-25"))),
    "contradict dates": ("I,Paid\na,13/04/2025\nb,04/14/2025\n", "Paid"),
    "two date cols": ("A,Shipped\n25/03/2025,01/02/2025\n26/03/2025,03/04/2025\n", "Shipped"),
    "month names": (
        'I,D\na,3 Mar 2025\nb,14-Sep-25\nc,"March 5, 2025"\n',
        table(("I", "D"), ("a", "2025-03-03"), ("b", "2025-09-14"), ("c", "2025-03-05")),
    ),
    "month names one": ("I,D\na,03-MAR-25\nb,04-SEP-25\n", table(("I", "D"), ("a", "2025-03-03"), ("b", "2025-09-04"))),
    "sept": ("I,D\na,3 Sept 2025\nb,4 June 2025\n", table(("I", "D"), ("a", "2025-09-03"), ("b", "2025-06-04"))),
    "ordinals": (
        "I,D\na,1st March 2025\nb,22nd April 2025\n",
        table(("I", "D"), ("a", "2025-03-01"), ("b", "2025-04-22")),
    ),
    "german months": (
        "I;D\na;3. März 2025\nb;4. Oktober 2025\n",
        table(("I", "D"), ("a", "2025-03-03"), ("b", "2025-10-04")),
    ),
    "french months": (
        "I;D\na;3 févr. 2025\nb;4 août 2025\n",
        table(("I", "D"), ("a", "2025-02-03"), ("b", "2025-08-04")),
    ),
    "us times": (
        "I,D\na,3/14/2025 1:05 PM\nb,3/4/2025 12:00 AM\n",
        table(("I", "D"), ("a", "2025-03-14T13:05:00"), ("b", "2025-03-04T00:00:00")),
    ),
    "date and time mix": (
        "I,D\na,2025-03-14\nb,2025-03-04 10:30\n",
        table(("I", "D"), ("a", "2025-03-14T00:00:00"), ("b", "2025-03-04T10:30:00")),
    ),
    "two digit year": ("I,D\na,25/03/24\nb,31/12/23\n", table(("I", "D"), ("a", "2024-03-25"), ("b", "2023-12-31"))),
    "feb30": ("I,D\na,28/02/2025\nb,30/02/2025\n", table(("I", "D"), ("a", "28/02/2025"), ("b", "30/02/2025"))),
    "zero date": ("I,D\na,2025-02-28\nb,0000-00-00\n", table(("I", "D"), ("a", "2025-02-28"), ("b", "0000-00-00"))),
    "far date": ("I,D\na,2025-02-28\nb,9999-12-31\n", table(("I", "D"), ("a", "2025-02-28"), ("b", "9999-12-31"))),
    "pipes edge": ("|A|B|\n|x|1|\n|y|2|\n", table(("A", "B"), ("x", 1), ("y", 2))),
    "semicolon commas in text": (
        "Name;Address\nAnn;1 High St, Leeds, UK\nBob;2 Low Rd, York, UK\n",
        table(("Name", "Address"), ("Ann", "1 High St, Leeds, UK"), ("Bob", "2 Low Rd, York, UK")),
    ),
    "header commas": (
        "Name, first;Amount, net\nAnn;1,5\nBob;2,5\n",
        table(("Name, first", "Amount, net"), ("Ann", 1.5), ("Bob", 2.5)),
    ),
    "one col spaces": ("Full name\nAnn Lee\nBob de Vries\n", table(["Full name"], ["Ann Lee"], ["Bob de Vries"])),
    "one col decimal comma": ("Betrag\n1,5\n2,25\n3\n", table(["Betrag"], [1.5], [2.25], [3])),
    "header only": ("A,B\n", table(("A", "B"))),
    "years header": (
        "Country,2023,2024\nFR,1,2\nDE,3,4\n",
        table(("Country", "2023", "2024"), ("FR", 1, 2), ("DE", 3, 4)),
    ),
    "date headers": (
        "Country,2024-01-31,2024-02-29\nFR,1,2\nDE,3,4\n",
        table(("Country", "2024-01-31", "2024-02-29"), ("FR", 1, 2), ("DE", 3, 4)),
    ),
    "index col": (",A,B\n0,x,1\n1,y,2\n", table(("Column 1", "A", "B"), (0, "x", 1), (1, "y", 2))),
    "first row text in numbers": (
        "Item,Qty,Price\nBolt,few,ask\nNut,2,3.5\nPin,4,1.5\n",
        table(("Item", "Qty", "Price"), ("Bolt", "few", "ask"), ("Nut", "2", "3.5"), ("Pin", "4", "1.5")),
    ),
    "first row sparse NA": (
        "Id,Region,Code\n,NA,\n2,5,7\n3,6,8\n",
        table(("Id", "Region", "Code"), (None, "NA", None), (2, "5", 7), (3, "6", 8)),
    ),
    "total company": (
        "Name,Sales\nShell,10\nBP,20\nTotal,45\n",
        table(("Name", "Sales"), ("Shell", 10), ("BP", 20), ("Total", 45)),
    ),
    "last row sparse": (
        "Name,Qty,Note\nBolt,1,x\nNut,2,y\nNote pad,,\n",
        table(("Name", "Qty", "Note"), ("Bolt", 1, "x"), ("Nut", 2, "y"), ("Note pad", None, None)),
    ),
    "last row hash": (
        "Order,Qty,Note\n#1001,1,x\n#1002,2,y\n#1003,,\n",
        table(("Order", "Qty", "Note"), ("#1001", 1, "x"), ("#1002", 2, "y"), ("#1003", None, None)),
    ),
    "last row late letter": (
        "Id,Qty,Note\n1,1,x\n2,2,y\n3A,,\n",
        table(("Id", "Qty", "Note"), ("1", 1, "x"), ("2", 2, "y"), ("3A", None, None)),
    ),
    "footer count": (SALES_CSV + "\n(3 rows affected)\n", SALES),
    "sqlcmd": (
        "Region,Product,Sales\n------,-------,-----\nNorth,Bolts,100\nNorth,Nuts,250.5\nSouth,Bolts,75\n\n(3 rows affected)\n",
        SALES,
    ),
    "bom quoted": ('\ufeff"A","B"\n"x","1"\n', table(("A", "B"), ("x", 1))),
    "utf16be": (b"\xfe\xff" + SALES_CSV.encode("utf-16-be"), SALES),
    "pound": ("A,B\nx,£5.50\ny,£1\n".encode("cp1252"), table(("A", "B"), ("x", 5.5), ("y", 1))),
    "gz": (gzip.compress(SALES_CSV.encode()), SALES),
    "zip mac": (zipped({"a.csv": SALES_CSV, "__MACOSX/._a.csv": "\0\0x"}), SALES),
    "fixed": (
        "Region  Product    Sales\nNorth   Big Bolts    100\nSouth   Nuts       250.5\n",
        table(SALES[0], ("North", "Big Bolts", 100), ("South", "Nuts", 250.5)),
    ),
    "json late key": (
        json.dumps([{"a": 1}] * 1200 + [{"a": 2, "b": "x"}]),
        table(("a", "b"), *[(1, None)] * 1200, (2, "x")),
    ),
    "jsonl late": (
        '{"a":1}\n' * 1200 + '\n{"a":2.5,"b":{"c":"x"}}\n',
        table(("a", "b.c"), *[(1, None)] * 1200, (2.5, "x")),
    ),
    "json bom wrapped": (
        '\ufeff{"meta":{"n":2},"errors":[],"orders":[{"id":1,"c":{"n":"A"}},{"id":2,"c":null}]}',
        table(("id", "c.n"), (1, "A"), (2, None)),
    ),
    "json two lists": ('{"orders":[{"id":1}],"refunds":[{"id":2}]}', "records"),
    "json mixed": ('[{"a":1},{"a":"x"},{"a":true}]', table(("a",), ["1"], ["x"], ["TRUE"])),
    "json num and strnum": ('[{"a":1},{"a":"007"}]', table(("a",), ["1"], ["007"])),
    "json dupe key": ('[{"a":1,"a":2}]', "two values for 'a'"),
    "json huge": ('[{"a":123456789012345678901234567890}]', table(("a",), ["123456789012345678901234567890"])),
    "json cut": ('[{"a":1},\n{"a":2},\n{"a"', "line 3"),
    "jsonl bad": ('{"a":1}\n{"a":\n{"a":3}\n', "line 2"),
    "json split": ('{"columns":["a","b"],"data":[[1,"x"],[2,"y"]]}', table(("a", "b"), (1, "x"), (2, "y"))),
    "json values": (
        '{"range":"A1:B3","values":[["a","b"],["x","1"],["y"]]}',
        table(("a", "b"), ("x", "1"), ("y", None)),
    ),
    "json columnar": ('{"a":[1,2],"b":["x","y"]}', table(("a", "b"), (1, "x"), (2, "y"))),
    "xml attrs": (
        '<r xmlns:x="urn:x"><x:row x:id="007" n="1"/><x:row x:id="8" n="2.5" late="y"/></r>',
        table(("id", "n", "late"), ("007", 1, None), ("8", 2.5, "y")),
    ),
    "xml soap": (
        '<s:Envelope xmlns:s="urn:s"><s:Header><T>1</T></s:Header><s:Body><Resp><Item><A>1</A><C><N>x</N></C></Item><Item><A>2</A></Item></Resp></s:Body></s:Envelope>',
        table(("A", "C.N"), (1, "x"), (2, None)),
    ),
    "xml single": (
        '<Export><Invoice><No>1</No><Amt Ccy="EUR">2.50</Amt></Invoice></Export>',
        table(("No", "Amt", "Amt.Ccy"), (1, 2.5, "EUR")),
    ),
    "xml latin": (
        '<?xml version="1.0" encoding="ISO-8859-1"?><r><i><n>Müller</n></i><i><n><![CDATA[a<b]]></n></i></r>'.encode(
            "latin-1"
        ),
        table(("n",), ["Müller"], ["a<b"]),
    ),
    "xml nil": (
        '<r xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><i><n>1</n><m>12345678901234567</m></i><i><n xsi:nil="true"/><m>1</m></i></r>',
        table(("n", "m"), (1, "12345678901234567"), (None, "1")),
    ),
    "xml broken": ("<r>\n<i><n>A & B</n></i>\n</r>", "line 2"),
    "xml dataset": (
        '<NewDataSet><xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="a"/><xs:element name="b"/></xs:schema><Table><a>1</a></Table><Table><a>2</a></Table></NewDataSet>',
        table(("a",), [1], [2]),
    ),
    "html spans": (
        "<table><tr><th>Region<th>Product<th>Sales<tr><td rowspan=2>North<td>Bolts<td>100<tr><td>Nuts<td>250.5<tr><td>South<td>Bolts<td>75</table>",
        SALES,
    ),
    "html rowspan amount": (
        "<table><tr><th>Order<th>Item<th>Freight<th>Boxes<tr><td rowspan=2>A<td>x<td rowspan=2>$1,200.00<td rowspan=2>3"
        "<tr><td>y<tr><td>B<td>z<td>$7.50<td>1</table>",
        table(("Order", "Item", "Freight", "Boxes"), ("A", "x", 1200, 3), ("A", "y", None, None), ("B", "z", 7.5, 1)),
    ),
    "account line as wide as the table": (
        "Account,12345678,GBP\nWhen,Text,Amt\n" + "2025-03-01,a,1.5\n" * 24,
        table(("When", "Text", "Amt"), *[("2025-03-01", "a", 1.5)] * 24),
    ),
    "a first record of words": (
        "Order,Shipped,Customer\nSO-1,Date TBC,Ann\nSO-2,2025-01-02,Bob\nSO-3,2025-01-03,Cy\n",
        [
            ["Order", "Shipped", "Customer"],
            ["SO-1", "Date TBC", "Ann"],
            ["SO-2", "2025-01-02", "Bob"],
            ["SO-3", "2025-01-03", "Cy"],
        ],
    ),
    "html rowspan date": (
        "<table><tr><th>Item<th>Day<tr><td>a<td rowspan=2>15.03.2025<tr><td>b</table>",
        table(("Item", "Day"), ("a", "2025-03-15"), ("b", "2025-03-15")),
    ),
    "html figures on two lines or struck out": (
        "<table><tr><th>Sizes<th>Price<th>Sum<tr><td>100<br>200<td><del>120</del> 100<td>1 200</table>",
        table(("Sizes", "Price", "Sum"), ("100\n200", "120\n100", 1200)),
    ),
    "one rule under a header between bars": (
        "|Item|Qty|\n|--------|\n|Bolt|2|\n|Nut |3|\n|--------|\n",
        table(("Item", "Qty"), ("Bolt", 2), ("Nut ", 3)),
    ),
    "html rowspan number": (
        "<table><tr><th>Item<th>Year<th>N<tr><td>a<td rowspan=2>2024<td>1<tr><td>b<td>2</table>",
        table(("Item", "Year", "N"), ("a", 2024, 1), ("b", 2024, 2)),
    ),
    "html colspan": (
        "<table><tr><th>A<th>B<th>C<tr><td colspan=2>x<td>1<tr><td>y<td>z<td>2</table>",
        table(("A", "B", "C"), ("x", None, 1), ("y", "z", 2)),
    ),
    "html nbsp": (
        "<table><tr><td>A<td>B<tr><td>007<td>1&nbsp;234,5<tr><td>&nbsp;<td>2</table>",
        table(("A", "B"), ("007", 1234.5), (None, 2)),
    ),
    "html sup": (
        "<table><tr><th>A<th>B<tr><td>x<td>120<sup>1</sup><tr><td>y<td>30</table>",
        table(("A", "B"), ("x", "120^1"), ("y", "30")),
    ),
    "html two head": (
        "<table><thead><tr><th rowspan=2>A<th colspan=2>Q1<tr><th>Plan<th>Real</thead><tr><td>x<td>1<td>2</table>",
        table(("A", "Q1 Plan", "Q1 Real"), ("x", 1, 2)),
    ),
    "html doubt": ("<table><tr><th>A<th>Betrag<tr><td>x<td>1.250<tr><td>y<td>3.000</table>", "Betrag"),
    "html bare blocks": (
        "<table><tr><th>A<th>B<tr><td>x<div>y</div><td>1<div>2</div></table>",
        table(("A", "B"), ("x y", "1 2")),
    ),
    "xlsx dimension": (
        rewritten(workbook(SALES), SHEET, lambda b: re.sub(rb'dimension ref="[^"]*"', b'dimension ref="A1"', b)),
        SALES,
    ),
    "xlsx dimension huge": (
        rewritten(
            workbook(SALES), SHEET, lambda b: re.sub(rb'dimension ref="[^"]*"', b'dimension ref="A1:XFD1048576"', b)
        ),
        SALES,
    ),
    "xlsx no refs": (rewritten(workbook(SALES), SHEET, lambda b: re.sub(rb' r="[A-Z]*[0-9]+"', b"", b)), SALES),
    "xlsx very hidden": (after_another_sheet([["a", "b"], [1, 2]], SALES, "veryHidden"), SALES),
    "xlsx empty first": (after_another_sheet([], SALES), SALES),
    "xlsx offset": (workbook([[], [], *[[None, None, *r] for r in SALES]]), SALES),
    "xlsx label block": (workbook([["Report"], ["Client", "Acme"], ["Date", date(2025, 3, 1)], [], *SALES]), SALES),
    "xlsx late text": (
        workbook([["Id", "N"], *[[i, 1] for i in range(1, 1300)], ["A7", 1]]),
        table(("Id", "N"), *[(str(i), 1) for i in range(1, 1300)], ("A7", 1)),
    ),
    "xlsx late frac": (
        workbook([["Id", "N"], *[["a", 1]] * 1300, ["b", 1e-12]]),
        table(("Id", "N"), *[("a", 1)] * 1300, ("b", 1e-12)),
    ),
    "xlsx NA": (workbook([["C", "N"], ["NA", 1], ["null", 2]]), table(("C", "N"), ("NA", 1), ("null", 2))),
    "xlsx text digits": (workbook([["C", "N"], ["10", 1], ["20", 2]]), table(("C", "N"), ("10", 1), ("20", 2))),
    "xlsx text and number codes": (
        workbook([["C", "N"], ["007", 1], [20, 2]]),
        table(("C", "N"), ("007", 1), ("20", 2)),
    ),
    "xlsx text among numbers": (workbook([["C", "N"], ["10", 1], [20, 2]]), table(("C", "N"), (10, 1), (20, 2))),
    "xlsx error": (workbook([["C", "N"], ["a", 1], ["b", "#N/A"]]), "B3"),
    "xlsx error last alone": (workbook([["C", "N", "M"], ["a", 1, 2], ["b", 2, 3], ["#REF!"]]), "A4"),
    "xlsx error first row": (workbook([["C", "N"], ["a", "#N/A"], ["b", 2]]), "B2"),
    "xlsx error new": (
        rewritten(workbook([["C", "N"], ["a", 1], ["b", "#N/A"]]), SHEET, lambda b: b.replace(b"#N/A", b"#SPILL!")),
        "B3",
    ),
    "xlsx formula col": (workbook([["C", "N", "V"], ["a", 1, "=B2*2"], ["b", 2, "=B3*2"]]), "C2"),
    "xlsx formula only last": (workbook([["C", "N"], ["a", 1], [None, "=B2"]]), "B3"),
    "xlsx two row plain": (
        workbook(
            [[None, "Q1", None, "Q2", None], ["Account", "Budget", "Actual", "Budget", "Actual"], ["Rent", 1, 2, 3, 4]]
        ),
        table(("Account", "Q1 Budget", "Q1 Actual", "Q2 Budget", "Q2 Actual"), ("Rent", 1, 2, 3, 4)),
    ),
    "xlsx two row years": (
        workbook(
            [["Account", 2024, None, 2025, None], [None, "Budget", "Actual", "Budget", "Actual"], ["Rent", 1, 2, 3, 4]],
            merges=["A1:A2", "B1:C1", "D1:E1"],
        ),
        table(("Account", "2024 Budget", "2024 Actual", "2025 Budget", "2025 Actual"), ("Rent", 1, 2, 3, 4)),
    ),
    "xlsx times": (
        workbook([["T", "D"], [time(9, 30), datetime(2025, 3, 1, 23, 59, 59)], [time(0, 0), datetime(2025, 3, 2)]]),
        table(("T", "D"), ("09:30:00", "2025-03-01T23:59:59"), ("00:00:00", "2025-03-02T00:00:00")),
    ),
    "xlsx date text mix": (
        workbook([["I", "Due"], ["a", date(2025, 4, 3)], ["b", "25/03/2025"]]),
        table(("I", "Due"), ("a", "2025-04-03"), ("b", "2025-03-25")),
    ),
    "xlsx format with letters": (
        workbook([["I", "N"], ["a", 5], ["b", 7.5]], edit=formatted("B2:B3", '0.0 "days"')),
        table(("I", "N"), ("a", 5), ("b", 7.5)),
    ),
    "xlsx bool num": (workbook([["I", "N"], ["a", True], ["b", 2]]), table(("I", "N"), ("a", "TRUE"), ("b", "2"))),
    "xlsx header wrap": (workbook([["Unit\nprice ", " N"], [1, 2]]), table(("Unit price", "N"), (1, 2))),
    "xlsx plain total": (workbook([*SALES, ["Total", None, 425.5]]), SALES),
    "xlsx subtotal blank label": (workbook([*SALES, [None, None, 425.5]]), SALES),
    "xlsx total second col": (workbook([*SALES, [], [None, "Total:", 425.5]]), SALES),
    "xlsx notes below": (workbook([*SALES, [], ["Source: ledger"], ["Figures are provisional"]]), SALES),
    "xlsx repeated header": (workbook([*SALES[:3], SALES[0], SALES[3]]), SALES),
    "units": ("Item,Qty,Price\n,-,$\nBolt,2,1.5\n", [["Item", "Qty", "Price"], ["Bolt", 2, 1.5]]),
    "xlsb": (binary_workbook([["Sales", "", ""], *SALES]), SALES),
    "xlsb error": (binary_workbook([*SALES, ["East", "Pins", b"\x07"]]), "C5"),
    "label above two columns": ("Account,12345678\nName,Amount\nAnn,5\n", [["Name", "Amount"], ["Ann", 5]]),
    "html footnote": ("<table><tr><th>A<th>B<tr><td>x<td>120<sup><a>1</a></sup></table>", [["A", "B"], ["x", 120]]),
    "xml repeated field": ("<r><i><n>a</n><n>b</n></i><i><n>c</n></i></r>", [["n"], [["a", "b"]], [["c"]]]),
}


@pytest.mark.parametrize("name", CASES)
def test_with_no_settings(name):
    content, expected = CASES[name]
    if isinstance(expected, str):
        with pytest.raises(ChainsheetError, match=expected):
            read(content)
    else:
        shown = [
            [value.isoformat() if isinstance(value, date | time) else value for value in row]
            for row in read(content).table
        ]
        assert shown == expected
