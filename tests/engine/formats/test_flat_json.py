"""The quick way through plain JSON must give just what the careful way gives."""

import json
import random

import pytest
from polars.testing import assert_frame_equal

from chainsheet.engine.api import read_file
from chainsheet.engine.formats import flat_json
from chainsheet.engine.model.problems import ChainsheetError
from support.reading import read


def written(last, lines):
    draw = random.Random(5)
    texts = ["007", 'a "b"\\\n', "é}{", "", None]
    records = [
        json.dumps({"id": n, "é (x)": draw.choice(texts), "price": draw.uniform(-1e6, 1e6), "ok": n > 5, "late": None})
        for n in range(1000)
    ]
    records.append('{"id": %s, "\\u00e9 (x)": %s, "price": %s, "ok": null, "late": %s}' % last)  # noqa: UP031
    return "\n".join(records) + "\n" if lines else f"[{','.join(records)}]"


@pytest.mark.parametrize("lines", [True, False])
@pytest.mark.parametrize(
    ("last", "is_quick"),
    [
        (("1", '"x"', "2", '"2025-03-01"'), True),
        (("1", '"x"', "1.5e-7", "null"), True),
        (("1.5", '"x"', "2", "null"), False),
        (("81234567890123457", '"x"', "2", "null"), False),
        (("1", "5", "2", "null"), False),
        (("1", '"\\ud83d"', "2", "null"), False),
        (("1", '"x"', "0.12345678901234567890123", "null"), False),
        (("1", '"x"', "2", 'null, "later": 1'), False),
    ],
)
def test_both_ways_agree(monkeypatch, lines, last, is_quick):
    content = written(last, lines)
    assert (flat_json.flat_block(content.encode(), lines=lines) is not None) is is_quick
    found = read(content, row_column="Row").frame
    monkeypatch.setattr(flat_json, "LEAST_BYTES", len(content) * 2)
    assert_frame_equal(found, read(content, row_column="Row").frame, check_exact=True)


def test_a_late_repeated_key_is_still_refused():
    with pytest.raises(ChainsheetError, match="two values for 'id'"):
        read(written(("1", '"x"', "2", 'null, "id": 2'), lines=False))


@pytest.mark.parametrize("odd", ["plain", "a},{b", '"},{"Text":"'])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_text_that_looks_like_the_end_of_a_record_stays_whole(tmp_path, odd, line_end):
    records = [{"Text": odd if number == 4_000 else "x", "N": number} for number in range(5_000)]
    (tmp_path / "in.json").write_text(json.dumps(records, indent=1), newline=line_end)
    assert read_file(tmp_path / "in.json").to_dict("records") == records


def test_a_field_called_key_does_not_hide_the_name_of_its_record(tmp_path):
    (tmp_path / "in.json").write_text('{"a": {"key": 1}, "b": {"key": 2}}')
    assert read_file(tmp_path / "in.json").to_dict("list") == {"key_2": ["a", "b"], "key": [1, 2]}
