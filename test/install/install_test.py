#!/usr/bin/env python3
"""Installs Hone from a `meson dist` archive of the last commit, moves the prefix, and uses it from there.

With --subproject it builds the examples with Hone as a Meson subproject instead.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HONE_BUILD_DIR", ROOT / "build")).resolve()
SKIPPED = 77


def run(*command: str | Path, cwd: Path | None = None) -> str:
    words = [str(word) for word in command]
    started = time.monotonic()
    result = subprocess.run(words, cwd=cwd, capture_output=True, text=True, check=False)
    print(f"{time.monotonic() - started:6.1f} s  {shlex.join(words)[:150]}", flush=True)
    if result.returncode != 0:
        sys.exit(f"exit status {result.returncode}\n{result.stdout[-8000:]}{result.stderr[-8000:]}")
    return result.stdout


def require(holds: object, failure: str) -> None:
    if not holds:
        sys.exit(failure)


def install(work: Path) -> Path:
    """Returns the prefix. The examples are left in `work`, and the source and its build are gone."""
    run("meson", "dist", "-C", BUILD, "--no-tests", "--allow-dirty", "--formats", "gztar")
    archive = max((BUILD / "meson-dist").glob("*.tar.gz"), key=lambda path: path.stat().st_mtime)
    source = work / "source"
    source.mkdir()
    run("tar", "-xf", archive, "--strip-components=1", "-C", source)

    build = source / "build"
    # The main build is clang's, so this one shows that g++ takes the code without a warning.
    os.environ["CXX"] = "g++"
    run("meson", "setup", build, source, "-Doptimization=0", "-Dwerror=true", "-Dtests=false")
    run("ninja", "-C", build, f"-j{len(os.sched_getaffinity(0))}")
    run("meson", "install", "-C", build, "--no-rebuild", "--destdir", work / "staged")

    prefix = work / "moved"
    next((work / "staged").rglob("bin/hone")).parents[1].rename(prefix)
    (source / "examples").rename(work / "examples")
    shutil.rmtree(source)
    return prefix


def run_examples(folder: Path, campaign: Path, origin: str) -> None:
    printed = run(folder / "first")
    require(re.fullmatch(r"block=(16|64|256) takes \S+ ms\n", printed), f"first printed: {printed}")
    printed = run(folder / "application", campaign)
    require(origin in printed and "2 * 4999 + 1 = 9999" in printed, f"application printed: {printed}")


def run_with_bundle(programs: list[Path], bundle: Path | None) -> None:
    """Each runs in a folder that has nothing else, with no worker to start and no database to read."""
    for program in programs:
        with tempfile.TemporaryDirectory() as folder:
            if bundle:
                shutil.copy(bundle, folder)
            printed = run("env", "HONE_WORKER=/none", "HONE_DB=/none/hone.db", program, cwd=Path(folder))
            require("right at 400 of 400 sizes" in printed, f"{program} printed: {printed}")
            require(len(os.listdir(folder)) == bool(bundle), f"{program} left {os.listdir(folder)}")


def check_exports(library: Path) -> None:
    symbols = [line.split(maxsplit=2)[2] for line in run("nm", "-DC", "--defined-only", library).splitlines()]
    ours = re.compile(r"((typeinfo( name)?|vtable) for )?hone::(?!detail)|hone_[a-z_]+$")
    strays = [symbol for symbol in symbols if not ours.match(symbol) or "cl::" in symbol]
    require(symbols and not strays, f"the library exports {strays}")
    declared = set(re.findall(r"\b(hone_\w+)\([^)]", (ROOT / "lib/include/hone/hone.h").read_text()))
    require(len(declared) > 10 and declared <= set(symbols), f"the library lacks {declared - set(symbols)}")


def check_headers(prefix: Path, flags: list[str]) -> None:
    headers = sorted((prefix / "include/hone").glob("*.hpp"))
    require(headers, "no header is installed")
    require((prefix / "include/hone/compensated.cl").is_file(), "the OpenCL C header is not installed")
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]
    for header in headers:
        source = Path(f"only_{header.stem}.cpp")
        source.write_text(f"#include <hone/{header.name}>\n")
    run("c++", "-std=c++20", "-fsyntax-only", *warnings, *flags, *sorted(Path().glob("only_*.cpp")))


def check_completion(prefix: Path) -> None:
    scripts = {
        "bash": 'source "$0/share/bash-completion/completions/hone"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
        '_hone; echo "${COMPREPLY[@]}"',
        # These stand in for the two functions that need a terminal.
        "zsh": '_describe() { print -- ${(M)${${(P)2}%%:*}:#${words[CURRENT]}*} }; _files() { };'
        'fpath=("$0/share/zsh/site-functions"); autoload _hone; words=("$@"); CURRENT=$#; _hone',
    }
    cases = {"tu": "tune", "tune --max-e": "--max-evals", "export x --ou": "--output", "tune tu": ""}
    cases |= {"tune --fra": "--fraction", "tune --ta": "--target"}
    for shell, script in scripts.items():
        for typed, offer in cases.items() if shutil.which(shell) else ():
            offered = run(shell, "-c", script, prefix, prefix / "bin/hone", *typed.split()).strip()
            require(offered == offer, f"{shell} completes '{typed}' to '{offered}'")


def use_installation(work: Path) -> None:
    prefix = install(work)
    campaign = prefix / "share/hone/configs/scale.yaml"
    tuned = json.loads(run(prefix / "bin/hone", "tune", campaign, "--set", "n=4096", "--max-evals", "2", "--json"))
    require(tuned["best"]["verified"], "the shipped campaign has no verified winner")
    check_completion(prefix)
    bundle = work / "examples/scale.hone"
    run(prefix / "bin/hone", "export", campaign, "-o", bundle)

    library = next(prefix.rglob("libhone.so.0"))
    check_exports(library)
    os.environ["PKG_CONFIG_PATH"] = f"{library.parent}/pkgconfig:{os.environ.get('PKG_CONFIG_PATH', '')}"
    compile_flags = shlex.split(run("pkg-config", "--cflags", "hone"))
    link_flags = shlex.split(run("pkg-config", "--libs", "hone"))
    check_headers(prefix, compile_flags)
    rpath = "-Wl,-rpath," + run("pkg-config", "--variable=libdir", "hone").strip()
    flags = ["-pthread", *compile_flags, *link_flags, rpath]
    for name in ("first", "application", "any_size"):
        run("c++", "-std=c++20", f"examples/{name}.cpp", "-o", name, *flags)
    run("cc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "examples/any_size.c", "-o", "any_size_c", *flags)
    run_examples(work, campaign, "the best at n=4096, the nearest size")
    run_with_bundle([work / "any_size", work / "any_size_c"], bundle)

    os.environ["PATH"] += f":{prefix}/bin"
    run("meson", "setup", "by-meson", "examples")
    run("ninja", "-C", "by-meson", "embedded")
    run_with_bundle([work / "by-meson/embedded"], None)

    if shutil.which("cmake") is None:
        print("cmake is not installed, so its package is not tried")
        return
    run("cmake", "-G", "Ninja", "-S", "examples", "-B", "by-cmake", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "by-cmake", "--target", "first", "application", "embedded")
    run_examples(work / "by-cmake", campaign, "the best at n=4096, the nearest size")
    run_with_bundle([work / "by-cmake/embedded"], None)


def use_subproject(work: Path) -> None:
    examples = shutil.copytree(ROOT / "examples", work / "examples")
    revision = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    (examples / "subprojects").mkdir()
    (examples / "subprojects/hone.wrap").write_text(
        f"[wrap-git]\nurl = {ROOT}\nrevision = {revision}\n\n[provide]\ndependency_names = hone\n"
    )
    options = ["--force-fallback-for=hone", "--buildtype=plain", "-Dunity=on", "-Dunity_size=100"]
    run("meson", "setup", "by-meson", examples, *options)
    # Naming the targets shows that they bring the worker with them.
    run("ninja", "-C", "by-meson", f"-j{len(os.sched_getaffinity(0))}", "first", "application")
    run_examples(work / "by-meson", examples / "subprojects/hone/configs/scale.yaml", "the defaults")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subproject", action="store_true")
    options = parser.parse_args()
    if not (ROOT / ".git").exists() or shutil.which("git") is None:
        print("this is not a git checkout, so there is no archive to make")
        return SKIPPED
    for name in ("HONE_DB", "HONE_WORKER", "HONE_SOURCE_DIR", "HONE_BUILD_DIR", "LD_LIBRARY_PATH"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory(prefix="hone-install-") as folder:
        os.chdir(folder)
        os.environ["HONE_PROGRAM_CACHE"] = f"{folder}/programs"
        (use_subproject if options.subproject else use_installation)(Path(folder))
    return 0


if __name__ == "__main__":
    sys.exit(main())
