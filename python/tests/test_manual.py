"""The manual's Python runs, and prints what the pages show."""

import re
from pathlib import Path

import wardrop

DOCS = Path(__file__).parents[2] / "docs"


def blocks_of(page):
    return re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_references_examples_run():
    wardrop.examples("wardrop-examples")
    code = [text for kind, text in blocks_of("python.md") if kind == "python"]
    exec("\n".join(text for text in code if "wardrop-examples" in text), {})
    assert Path("results/braess/report.html").exists()


def test_the_guides_controller_prints_its_output(capsys):
    blocks = dict(blocks_of("guides/own-controller.md"))
    exec(blocks["python"], {})
    assert capsys.readouterr().out == blocks["text"]
