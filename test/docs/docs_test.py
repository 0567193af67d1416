#!/usr/bin/env python3
"""Follows the links and runs the examples of README.md and docs/: docs_test.py HONE LIBHONE [PAGE...]

Each fenced block of sh, yaml, c, cpp or python must have one of these comments on the line before it:

    <!-- test: run -->              the block is run by bash, and every command must succeed
    <!-- test: run, prints TEXT --> likewise, and TEXT must be in its output
    <!-- test: save NAME -->        the block is written to the file NAME, for later blocks to use
    <!-- test: check -->            the block is a campaign, which `hone check` must accept
    <!-- test: program -->          the block is a C++ program; it is built against libhone and run
    <!-- test: statements -->       a page's blocks of this kind make up one `main`, which runs after the last of them
    <!-- test: copy of PATH -->     the block must equal that file of the checkout, which other tests run
    <!-- test: wheel, run ... -->   as `run`, but only under tools/test-python; a block of Python is run by Python
    <!-- test: skip, REASON -->     as for the commands that install, build or test Hone itself

A page's blocks run in order, in a new folder that holds copies of configs/ and examples/. There, `hone` and
`tools/run` are the program under test, and pkg-config finds the library under test.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^(?:<!-- test: ([^\n]*?) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
BUILD_AND_RUN = "c++ -std=c++20 -Wall -Wextra -Werror program.cpp $(pkg-config --cflags --libs hone) && ./a.out"
MAIN = """#include <algorithm>
#include <iostream>

#include <hone/hone.hpp>
#include <hone/opencl.hpp>

int main()
{{
{}}}
"""


def prepare(folder: Path, hone: Path, library: Path) -> dict[str, str]:
    """Fills the folder, and returns the environment for its commands."""
    for name in ("configs", "examples"):
        shutil.copytree(ROOT / name, folder / name)
    tools = folder / "tools"
    tools.mkdir()
    for name in ("hone", "run"):
        (tools / name).symlink_to(hone)
    (tools / "include").symlink_to(ROOT / "lib/include")
    (tools / "lib").symlink_to(library.parent)
    (tools / "hone.pc").write_text(
        "Name: Hone\nDescription: under test\nVersion: 0\nRequires: OpenCL\n"
        f"Cflags: -I{tools}/include\nLibs: -L{tools}/lib -Wl,-rpath,{tools}/lib -lhone\n"
    )
    environment = {name: value for name, value in os.environ.items() if name != "HONE_DB"}
    return environment | {
        "PATH": f"{tools}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{tools}:{os.environ.get('PKG_CONFIG_PATH', '')}",
        "HONE_PROGRAM_CACHE": str(folder / "programs"),
    }


def find_fault(action: str, text: str, folder: Path, environment: dict[str, str]) -> str | None:
    if action.startswith("skip, "):
        return None
    if action.startswith("save "):
        (folder / action.removeprefix("save ")).write_text(text)
        return None
    if action.startswith("copy of "):
        return None if (ROOT / action.removeprefix("copy of ")).read_text() == text else "the file differs"
    if action == "check":
        (folder / "block.yaml").write_text(text)
        text = "hone check block.yaml"
    elif action == "program":
        (folder / "program.cpp").write_text(text)
        text = BUILD_AND_RUN
    elif action != "run" and not action.startswith("run, prints "):
        return f"the block needs one of the comments that {Path(__file__).name} describes"
    command = ["bash", "-exo", "pipefail", "-c", text]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    wanted = action.partition(", prints ")[2]
    if result.returncode == 0 and wanted in result.stdout:
        return None
    problem = f"exit status {result.returncode}" if result.returncode else f"'{wanted}' was not printed"
    return f"{problem}\n{result.stdout}{result.stderr}"


def prose_of(page: Path) -> str:
    return BLOCK.sub("", page.read_text())


def anchors_of(page: Path) -> set[str]:
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.*)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def check_links(page: Path) -> bool:
    all_resolve = True
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose_of(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            print(f"{page}: the link to {link} leads nowhere")
            all_resolve = False
    return all_resolve


def check_examples(page: Path, hone: Path, library: Path) -> bool:
    text = page.read_text()
    blocks = [block for block in BLOCK.finditer(text) if block[1] or block[2] in ("sh", "yaml", "c", "cpp", "python")]
    statements = [block for block in blocks if block[1] == "statements"]
    with tempfile.TemporaryDirectory(prefix="hone-docs-") as folder:
        environment = prepare(Path(folder), hone, library)
        for block in blocks:
            action, code = block[1] or "", block[3]
            if block in statements[:-1]:
                continue
            if action.startswith("wheel, ") and "HONE_WHEEL" not in os.environ:
                continue
            action = action.removeprefix("wheel, ")
            if block[2] == "python" and action.startswith("run"):
                code = f"python - <<'END'\n{code}END\n"
            if action == "statements":
                action, code = "program", MAIN.format("".join(part[3] for part in statements))
            if fault := find_fault(action, code, Path(folder), environment):
                line = text.count("\n", 0, block.start()) + 1
                print(f"{page}:{line}: {fault}")
                return False
    print(f"{page}: {len(blocks)} blocks")
    return len(blocks) > 0


def main() -> int:
    hone, library, *pages = (Path(word).resolve() for word in sys.argv[1:])
    pages = pages or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    results = [check_links(page) for page in pages] + [check_examples(page, hone, library) for page in pages]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
