import json
import re
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
import pyvbaanalysis
from lxml import etree
from PIL import Image
from pyopenvba.interpreter._preprocess import strip_directives

from chainsheet.addin.launcher.build import addin_bytes, launcher_source, mac_script
from support import needs
from support.launcher import built

PYTHON = Path("/opt/some where/python")


@pytest.fixture(scope="module")
def archive():
    return ZipFile(BytesIO(addin_bytes(PYTHON)))


@pytest.fixture(scope="module")
def ribbon():
    return built(PYTHON)[1]


def controls(ribbon):
    return list(ribbon.iter("{*}button", "{*}gallery", "{*}menu"))


def test_the_same_sources_give_the_same_bytes_whenever_they_are_built(archive):
    assert addin_bytes(PYTHON) == archive.fp.getvalue()
    assert {member.date_time for member in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}


def test_the_ribbon_is_attached_and_the_author_is_the_product(archive):
    targets = {link.get("Type"): link.get("Target") for link in etree.fromstring(archive.read("_rels/.rels"))}
    assert targets["http://schemas.microsoft.com/office/2007/relationships/ui/extensibility"] in archive.namelist()
    assert etree.fromstring(archive.read("docProps/core.xml")).findtext("{*}creator") == "Chainsheet"


def schema_faults(root):
    """Against the ribbon's schema as the Open XML SDK has it."""
    needs.module("openxml_audit")
    path = files("openxml_audit") / "data/openxml/schemas/schemas_microsoft_com_office_2009_07_customui.json"
    types = {kind["Name"]: kind for kind in json.loads(path.read_bytes())["Types"]}

    def faults(element, kind):
        allowed = {attribute["QName"][1:]: attribute for attribute in kind.get("Attributes", ())}
        for name, value in element.items():
            if name not in allowed:
                yield name
                continue
            limits = [limit for rule in allowed[name].get("Validators", ()) for limit in rule.get("Arguments", ())]
            if any(limit["Name"] == "MaxLength" and len(value) > int(limit["Value"]) for limit in limits):
                yield name
        children = {child["Name"].rpartition(":")[2]: child["Name"] for child in kind.get("Children", ())}
        for child in element.iterchildren("{*}*"):
            name = etree.QName(child).localname
            yield from faults(child, types[children[name]]) if name in children else [name]

    return list(faults(root, types["mso14:CT_CustomUI/mso14:customUI"]))


def test_the_ribbon_follows_offices_schema(ribbon):
    assert ribbon.tag == "{http://schemas.microsoft.com/office/2009/07/customui}customUI"
    assert schema_faults(ribbon) == []
    broken = etree.tostring(ribbon).replace(b'keytip="V"', b'keytip="VVVV" colour="red"')
    assert schema_faults(etree.fromstring(broken)) == ["keytip", "colour"]


def test_ids_are_unique(ribbon):
    ids = ribbon.xpath("//@id")
    assert len(ids) == len(set(ids))
    assert all(re.fullmatch("[a-z_]+", one) for one in ids)


def test_every_control_has_an_icon_a_tip_and_a_key_tip(ribbon):
    for control in controls(ribbon):
        assert all(map(control.get, ("label", "image", "screentip", "supertip", "keytip"))), control.get("id")


def test_no_key_tip_hides_another(ribbon):
    menus = list(ribbon.iter("{*}menu"))
    on_the_tab = [one for one in [*ribbon.iter("{*}group"), *controls(ribbon)] if one.getparent() not in menus]
    for level in (on_the_tab, *menus):
        tips = [control.get("keytip") for control in level]
        assert [tip for tip in tips if sum(other.startswith(tip) for other in tips) > 1] == []


def test_every_icon_is_used_drawn_and_unlike_the_others(archive, ribbon):
    links = etree.fromstring(archive.read("customUI/_rels/customUI14.xml.rels"))
    pictures = {link.get("Id"): archive.read(f"customUI/{link.get('Target')}") for link in links}
    assert set(pictures) == set(ribbon.xpath("//@image"))
    assert len(set(pictures.values())) == len(pictures)
    for png in pictures.values():
        image = Image.open(BytesIO(png))
        assert (image.size, image.getchannel("A").getextrema()) == ((32, 32), (0, 255))


def lint(source, mac):
    failures = []
    options = pyvbaanalysis.AnalyzeModuleOptions(on_internal_error=lambda *why: failures.append(why))
    found = pyvbaanalysis.analyze_module(strip_directives(source, constants={"Mac": mac}), options)
    return [diagnostic.message for diagnostic in found] + failures


@pytest.mark.parametrize("mac", [False, True])
def test_the_vba_passes_the_linter(mac):
    source = launcher_source(PYTHON)
    assert lint(source, mac) == []
    broken = source.replace("AppleScriptTask(", "AppleScriptTask((") if mac else source.replace("Shell ", "Shell (")
    assert lint(broken, mac)


def test_the_sources_are_ascii_and_within_vbas_line_length():
    far = Path("/", *["ünïcödé 東京"] * 25)
    assert launcher_source(far).isascii()
    assert mac_script(far).isascii()
    assert max(map(len, launcher_source(far).splitlines())) < 1023
