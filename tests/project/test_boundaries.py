"""Rules about which code may reach which, beyond the imports that import-linter sees."""

import re

from support import ROOT

# The attribute, as in `change.catalog`, and not the package in an import.
CATALOG_ATTRIBUTE = re.compile(r"(?<!cm_core\.store)\._?catalog\b")


def test_no_operation_reaches_the_catalog_through_a_change():
    sources = [*(ROOT / "cm_core/ops").rglob("*.py"), *(ROOT / "cm_core/adapters").rglob("*.py")]
    reaching = [file.name for file in sources if CATALOG_ATTRIBUTE.search(file.read_text())]
    assert sorted(reaching) == ["reader.py", "visibility.py"]
