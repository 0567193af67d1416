#!/usr/bin/env python3
"""Runs the examples of README.md, the tutorial and the pages that main names: docs_test.py HONE LIBHONE [PAGE...]

Each fenced block of sh, yaml, c or cpp must have one of these comments on the line before it:

    <!-- test: run -->              the block is run by bash, and every command must succeed
    <!-- test: run, prints TEXT --> likewise, and TEXT must be in its output
    <!-- test: save NAME -->        the block is written to the file NAME, for later blocks to use
    <!-- test: program -->          the block is a C++ program; it is built against libhone and run
    <!-- test: copy of PATH -->     the block must equal that file of the checkout, which other tests run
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
    if action == "program":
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


def check_page(page: Path, hone: Path, library: Path) -> bool:
    text = page.read_text()
    blocks = [block for block in BLOCK.finditer(text) if block[1] or block[2] in ("sh", "yaml", "c", "cpp")]
    with tempfile.TemporaryDirectory(prefix="hone-docs-") as folder:
        environment = prepare(Path(folder), hone, library)
        for block in blocks:
            if fault := find_fault(block[1] or "", block[3], Path(folder), environment):
                line = text.count("\n", 0, block.start()) + 1
                print(f"{page}:{line}: {fault}")
                return False
    print(f"{page}: {len(blocks)} blocks")
    return len(blocks) > 0


def main() -> int:
    hone, library, *pages = (Path(word).resolve() for word in sys.argv[1:])
    names = ["tutorial", "gemm", "profiler", "virtual-sizes", "expdist", "fft", "compensated", "accuracy"]
    pages = pages or [*ROOT.glob("README.md"), *(ROOT / f"docs/{name}.md" for name in names)]
    results = [check_page(page, hone, library) for page in pages]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
