"""The manual's commands, typed as they stand on a ship that has the people and files they name."""

import re
import shlex
from pathlib import Path

import pytest
import typer.main
import xlsxwriter
from typer.testing import CliRunner

from office import Office, march
from pratique_tools.cli.main import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# These need a board or another file, or run for long. Their own tests run them; here they parse.
ONLY_PARSED = re.compile(
    r"^(demo|bench|serve$|node|restore|badge check|checkpoint calibrate|watchlist)"
    r"|--port /dev|--seeds 1000|\.bif|/media/usb"
)
PEOPLE = ["A117", "S0002", "S0014", "S0041", "S0042", "S0071", *(f"P{n}" for n in range(14))]
ROSTER = [("id", "cabin"), *((code, f"C{n // 5}") for n, code in enumerate(PEOPLE))]
FILES = {
    "crew.csv": ROSTER,
    "sick-list.csv": [("id", "onset"), ("S0042", march(4)), ("P1", march(8))],
    "log.csv": [("date", "a", "b", "minutes"), *((march(d), "A117", "S0042", 30) for d in (1, 12))],
    "dinner.csv": [
        ("id", "meal", "diarrhoea", "vomiting", "onset"),
        ("P2", 1, 1, 0, march(9)),
        ("P3", 1, 0, 0, ""),
    ],
}
PASSWORD = "a long enough password"


def commands(page):
    """Each as its words, without a leading `uv run`, a comment or what it is piped to."""
    for kind, block in re.findall(r"```(sh|console)\n(.*?)```", page.read_text(), re.S):
        if kind == "console":  # the lines with no prompt are output
            block = "\n".join(re.findall(r"^\$ (.*)", block, re.M))
        for line in block.replace("\\\n", " ").splitlines():
            for part in line.split(" | ")[0].split("&&"):
                if re.match(r"\s*(uv run )?(pratique|cd) ", part):
                    yield shlex.split(part.strip().removeprefix("uv run "), comments=True)


def lay_out_files(folder):
    for name, rows in FILES.items():
        (folder / name).write_text("\n".join(",".join(map(str, row)) for row in rows))
    for name in ("crew.xlsx", "manifest.xlsx"):
        with xlsxwriter.Workbook(folder / name) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(ROSTER):
                sheet.write_row(number, 0, row)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(commands(page))], ids=lambda p: p.stem
)
def test_every_command_works(page, tmp_path, monkeypatch):
    office = Office(tmp_path / "ship", "--disease covid19 --disease norovirus")
    lay_out_files(office.folder)
    monkeypatch.chdir(office.folder)
    monkeypatch.delenv("PRATIQUE_SHIP", raising=False)
    if page.stem != "importing":
        office.run(
            "import roster crew.csv", "import cases sick-list.csv", "import contacts log.csv"
        )
    if page.stem not in ("importing", "badges"):
        office.run("badge enrol --roster")
    for program, *words in commands(page):
        if program == "cd":
            monkeypatch.chdir(words[0])
            lay_out_files(Path())
        elif ONLY_PARSED.search(" ".join(words)):
            command = typer.main.get_command(app)
            while hasattr(command, "commands") and words[0] in command.commands:
                command = command.commands[words.pop(0)]
                words = words or ["--help"]
            known = {name for option in command.params for name in option.opts} | {"--help"}
            assert command.name
            assert {word for word in words if word.startswith("-")} <= known
        else:
            answers = "y\n" if words[0] == "erase" else f"{PASSWORD}\n{PASSWORD}\n"
            done = CliRunner().invoke(app, words, input=answers, catch_exceptions=False)
            # With no gateway running, `doctor` rightly finds fault.
            assert done.exit_code == 0 or (words, done.exit_code) == (["doctor"], 1), done.output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {index.parent / target for target in re.findall(r"\]\(([^)#]+)", index.read_text())}
    assert set(PAGES) - listed == {ROOT / "README.md", index}
