"""The manual says what the binary does."""

import functools
import os
import re
import shlex
import subprocess

import pytest
from tools.paths import BINARY, ROOT
from tools.services import Process, segue

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(), re.MULTILINE | re.DOTALL)


@functools.cache
def help_of(*command):
    return segue(*command, "--help").stdout


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


@each_page
def test_commands_flags_and_settings_exist(page):
    text = page.read_text()
    code = "\n".join([*blocks(page, "sh"), *re.findall(r"(?<!`)`([^`\n]+)`", text)]).replace("\\\n", " ")
    for line in re.findall(r"(?:^|build/|\| )segue ([a-z][^|>#\n]*)", code, re.MULTILINE):
        words = shlex.split(line)
        assert re.search(rf"^  {words[0]} ", help_of(), re.MULTILINE), line
        has_subcommand = len(words) > 1 and re.search(
            rf"^  {re.escape(words[1])}  ", help_of(words[0]).partition("Subcommands:")[2], re.MULTILINE
        )
        usage = help_of(*words[: 2 if has_subcommand else 1])
        for word, following in zip(words, [*words[1:], ""], strict=True):
            assert not word.startswith("--") or re.search(rf"{word}\b", usage), line
            if word == "--set" and "KEY" not in following:
                assert "unknown setting" not in segue("settings", "--set", following, check=False).stderr, line
    for script in re.findall(r"\./run (?:bench|study) ([a-z_]+)", code):
        assert list((ROOT / "tests").glob(f"[bs]*/{script}.py")), script


@each_page
def test_settings_files_load(page, tmp_path):
    sections = {row.split("`")[1].split(".")[0] for row in segue("settings").stdout.splitlines()[2:]}
    for block in blocks(page, "yaml"):
        if re.search(r"^(\w+)", block, re.MULTILINE)[1] in sections:
            (tmp_path / "settings.yaml").write_text(block)
            segue("settings", "--config", tmp_path / "settings.yaml")


def test_the_settings_page_is_the_binarys():
    """Paste the output of `segue settings` into the page."""
    assert segue("settings").stdout in (ROOT / "docs" / "settings.md").read_text()


def test_the_readmes_commands_run(kafka, tmp_path):
    """Servers are started here, on free ports, in place of the lines that would block."""
    (tmp_path / "build").symlink_to(BINARY.parent)
    (tmp_path / "orders.csv").write_text(segue("generate", "--customers", 300).stdout)
    lines = [
        line for block in blocks(ROOT / "README.md", "sh") for line in block.splitlines() if line.startswith("build/")
    ]
    first_on_kafka = next(number for number, line in enumerate(lines) if "--kafka" in line)
    for broker, part in [(None, lines[:first_on_kafka]), (kafka, lines[first_on_kafka:])]:
        assert any(line.startswith("build/segue up") for line in part)
        with Process("up", broker) as up:
            for line in part:
                if not line.startswith("build/segue up"):
                    command = line.replace("127.0.0.1:9092", kafka)
                    subprocess.run(
                        command, shell=True, check=True, cwd=tmp_path, env=os.environ | {"SEGUE_TO": up.grpc}
                    )
            assert up.status().customers == 300
    assert (tmp_path / "results" / "report.html").exists()
