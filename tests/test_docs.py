"""The manual's commands run, and its reference is complete."""

import dataclasses
import re
import sys
from pathlib import Path

import pytest

from tabtrain.config.experiment import Experiment
from tabtrain.config.parsing import flatten, plain
from tabtrain.config.search import SearchConfig

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "bash") or blocks(p, "python")], ids=lambda p: p.name
)
def test_a_pages_examples_run_in_an_empty_folder(page, cli, tmp_path):
    for command in (
        ["bash", "-euo", "pipefail", "-c", blocks(page, "bash")],
        [sys.executable, "-c", blocks(page, "python")],
    ):
        result = cli(*command, cwd=tmp_path)
        assert result.returncode == 0, result.stderr


def test_every_setting_is_documented():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    keys = [key for key, _ in flatten(plain(Experiment()))]
    keys += [f"search.{field.name}" for field in dataclasses.fields(SearchConfig)]
    assert not [
        key for key in keys if key not in manual and f"`{key.split('.')[-1]}`" not in manual
    ]


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
                slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name}: {target}#{anchor}"


def test_completion_offers_the_real_options(cli):
    script = (
        'eval "$(tabtrain completion)"; COMP_LINE="tabtrain train dataset=so"; '
        'COMP_POINT=${#COMP_LINE}; _tabtrain; echo "${COMPREPLY[@]}"'
    )
    assert cli("bash", "-c", script).stdout == "sonar\n"
