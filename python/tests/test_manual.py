"""The manual's controller runs, and prints what the page shows."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/guides/own-controller.md"


def test_the_guides_controller_prints_its_output(capsys):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL))
    exec(blocks["python"], {})
    assert capsys.readouterr().out == blocks["text"]
