"""The manual's commands run as written, and what it says of the code is still so."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from optplay.core import limits

ROOT = Path(__file__).parents[2]
PAGES = sorted((ROOT / "docs").glob("*.md"))
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# (\S+\.\w+)\n")


def read(path):
    return path.read_text(encoding="utf-8")


def write_the_users_table(path):
    rng = np.random.default_rng(0)
    rows = [
        f"{'ab'[kind]},{rng.choice(['north', 'south'])},{rng.normal(kind):.2f},{2007 + row % 3}"
        for row, kind in enumerate(rng.integers(2, size=60))
    ]
    path.write_text("\n".join(["species,island,length,year", *rows]))


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(read(p))], ids=lambda p: p.name)
def test_a_page_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    write_the_users_table(tmp_path / "data.csv")
    names = {}
    for language, code in BLOCK.findall(read(page)):
        if named := FILE_NAME.match(code):
            (tmp_path / named[1]).write_text(code, encoding="utf-8")
        elif language == "sh":
            done = subprocess.run(["sh", "-exc", code], input="", capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
        elif language == "python" and ("import torch" not in code or find_spec("torch")):
            exec(code, names)


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page)):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(linked).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES if f"docs/{page.name}" not in read(ROOT / "README.md")
    ] == []


def test_generated_pages_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "docs" / "generate.py", tmp_path], check=True)
    fresh = {path.name: read(path) for path in tmp_path.iterdir()}
    assert len(fresh) == 3
    assert fresh == {name: read(ROOT / "docs" / name) for name in fresh}, "run docs/generate.py"


def test_the_limits_are_those_in_force():
    stated = re.findall(r"\| ([\d,]+)[a-z ]* \|", read(ROOT / "docs" / "limits.md"))
    in_force = [value for name, value in vars(limits).items() if name.isupper()]
    assert sorted(int(number.replace(",", "")) for number in stated) == sorted(in_force)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("sea", "search"), ("run --optimizer adab", "adabelief"), ("replay local", "local-minima")],
)
def test_shell_completion(typed, offered):
    words = {"COMP_WORDS": f"optplay {typed}", "COMP_CWORD": str(len(typed.split()))}
    command = Path(sys.executable).with_name("optplay")
    env = os.environ | words | {"_OPTPLAY_COMPLETE": "bash_complete"}
    assert f"plain,{offered}" in subprocess.check_output([command], env=env, text=True).split()
