"""Runs the manual as a reader would, a page at a time.

    sh        Each line must succeed.
    console   Each `$` line must print what follows it, but for times, sizes and ids. `...` stands for any text.
    python    It must run, and print the `text` block after it, if there is one.
    json      A query must run, and a spec must pass a dry run.

A block under `<!-- needs: WHAT -->` is not run, but its commands, options and keyword arguments must exist.
"""

import ast
import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest

from tests.support.prerequisites import ROOT, require_programs
from tools.commands import COMMANDS as DEV_COMMANDS

PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES_THAT_READ_TRIPS = {"export.md", "queries.md", "python.md"}
BLOCK = re.compile(r"^(<!-- needs: [^\n]+ -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
CHANGING = re.compile(r"[\d.]+ (s|[kM]?B)\b|[0-9a-f]{8}_\d{4}-[\d:.T-]+Z")
DOCUMENTED_SERVER = "localhost:8888"


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@dataclass
class Block:
    is_run: bool
    language: str
    text: str

    def commands(self):
        """Each command of a shell block, with what it should print if the block shows that."""
        if self.language == "console":
            return [tuple(step.split("\n", 1)) for step in re.split(r"^\$ ", self.text, flags=re.MULTILINE)[1:]]
        return [(line, None) for line in self.text.splitlines() if line] if self.language == "sh" else []


def blocks_of(page):
    return [Block(not needs, language, text) for needs, language, text in BLOCK.findall(page.read_text())]


def prose_of(page):
    return BLOCK.sub("", page.read_text())


def assert_shows(printed, shown):
    printed, shown = (" ".join(CHANGING.sub("#", text).split()) for text in (printed, shown))
    assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed), f"\n{printed}\nis not\n{shown}"


class Reader:
    """Follows a page in a folder that has only the examples."""

    def __init__(self, ovate, serve):
        self.ovate, self.serve, self.server = ovate, serve, None
        shutil.copytree(ROOT / "examples", ovate.folder / "examples")

    def call(self, *command):
        options = {"cwd": self.ovate.folder, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "timeout": 300}
        return subprocess.run(command, text=True, check=False, **options)

    def type(self, command, shown=None):
        command = command.removeprefix("./dev ") if command.startswith("./dev ovate ") else command
        assert "://" not in command, "a command that leaves this machine belongs under <!-- needs: WHAT -->"
        if command.startswith("./dev "):
            return  # It would build or test the checkout itself.
        if command.startswith("ovate serve"):
            self.server = self.serve(*shlex.split(command)[2:])
            return
        if command.startswith("curl "):
            require_programs("curl")
            command = command.replace("curl", "curl --fail", 1).replace(DOCUMENTED_SERVER, self.server.url)
        result = self.call("bash", "-o", "pipefail", "-c", f'ovate() {{ "$OVATE_PROGRAM" "$@"; }}; {command}')
        if shown is None:
            assert result.returncode == 0, f"{command}\n{result.stdout}"
        else:
            assert_shows(result.stdout, shown)

    def follow(self, block, following):
        for command, shown in block.commands():
            self.type(command, shown)
        if block.language == "json":
            command = ["query"] if "queryType" in json.loads(block.text) else ["run", "--dry-run"]
            self.ovate(*command, "-", input=block.text)
        if block.language == "python":
            result = self.call(sys.executable, "-c", block.text)
            assert result.returncode == 0, result.stdout
            if following and following.language == "text":
                assert_shows(result.stdout, following.text)


@pytest.fixture
def reader(ovate, serve):
    return Reader(ovate, serve)


@each_of([page for page in PAGES if any(block.is_run and block.language != "text" for block in blocks_of(page))])
def test_a_page_runs_from_top_to_bottom(page, reader):
    if page.name in PAGES_THAT_READ_TRIPS:
        reader.type("ovate run examples/trips.json")
    blocks = blocks_of(page)
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        if block.is_run:
            reader.follow(block, following)


def test_each_example_is_listed_with_a_command_that_runs(reader):
    listed = re.findall(r"^\| `(.+?)` \|.*\| `(.+?)` \|$", (ROOT / "examples/README.md").read_text(), re.MULTILINE)
    assert {name for name, _ in listed} == {file.name for file in (ROOT / "examples").iterdir()} - {"README.md"}
    for _, command in listed:
        reader.type(command)


@functools.cache
def help_of(*command):
    return subprocess.check_output([os.environ["OVATE_PROGRAM"], *command, "--help"], text=True)


def program_commands():
    return re.findall(r"^  ([a-z]+)  ", help_of(), re.MULTILINE)


def options_in(text):
    return set(re.findall(r"(?<![\w-])(?:--[a-z][a-z-]*|-[a-z]\b)", text))


def options_of(command):
    return options_in("\n".join(re.findall(r"^ +(?:-\w, +)?--\S+", help_of(command), re.MULTILINE)))


def assert_exists(line):
    for command, arguments in re.findall(r"(?:^|[ |])ovate ([a-z]+)([^|#]*)", line):
        assert command in program_commands(), line
        assert options_in(arguments) <= options_of(command), line
    for command in re.findall(r"\./dev ([a-z]+)", line):
        assert command in DEV_COMMANDS, line


@each_of(PAGES)
def test_the_commands_and_options_that_a_page_names_exist(page):
    spans = re.findall(r"`([^`]+)`", prose_of(page))
    for line in spans + [command for block in blocks_of(page) for command, _ in block.commands()]:
        assert_exists(line)
    if page.name != "performance.md":  # Its options are those of ./dev bench.
        known = set().union(*map(options_of, program_commands()))
        assert options_in(" ".join(span for span in spans if span.startswith("--"))) <= known


def test_the_manual_names_every_option():
    manual = options_in(" ".join(page.read_text() for page in PAGES)) | {"-h"}
    assert set().union(*map(options_of, program_commands())) <= manual


def test_help_has_an_example_for_each_command():
    assert "run" in program_commands()
    for command in program_commands():
        examples = help_of(command).partition("EXAMPLES:")[2].strip().splitlines()
        assert examples, command
        for example in examples:
            assert example.split()[:2] == ["ovate", command]
            assert_exists(example)


def package_names():
    """The package's functions, classes, parameters and fields. Parsed, since importing needs Airflow and Spark."""
    nodes = [node for file in ROOT.glob("python/ovate/**/*.py") for node in ast.walk(ast.parse(file.read_text()))]
    names = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    names |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return names | {ast.unparse(node.target) for node in nodes if isinstance(node, ast.AnnAssign)}


def test_python_that_is_not_run_calls_what_exists():
    blocks = [block for page in PAGES for block in blocks_of(page) if block.language == "python" and not block.is_run]
    calls = [node for block in blocks for node in ast.walk(ast.parse(block.text)) if isinstance(node, ast.Call)]
    ours = [call for call in calls if re.fullmatch(r"(ovate|conn)\.[\w.]+|\w+Operator", ast.unparse(call.func))]
    assert ours
    known = package_names() | {"task_id"}  # Airflow's own.
    for call in ours:
        assert {ast.unparse(call.func).split(".")[-1], *(keyword.arg for keyword in call.keywords)} <= known


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_of([*PAGES, ROOT / "ARCHITECTURE.md"])
def test_relative_links_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`]+`", "", prose_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


@each_of(PAGES)
def test_no_snippet_escapes_these_tests(page):
    assert {block.language for block in blocks_of(page)} <= {"sh", "console", "python", "json", "text"}
    assert not re.search(r"^    \S", prose_of(page), re.MULTILINE), "fence the indented block"
