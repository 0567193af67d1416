#!/usr/bin/env python3
"""Holds Hone to what its first release stored and printed: release_test.py HONE CLIENT

The files in recorded/ were written by that release, with `release_test.py HONE CLIENT --record`. They and the
campaigns never change. A later release adds a folder of its own.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
RECORDED = HERE / "recorded"
CAMPAIGNS = sorted(path.name for path in (HERE / "campaigns").iterdir() if path.suffix in (".yaml", ".json"))

# Given a campaign, a command takes only results whose identity digests it computes again.
READERS = [["best", campaign, "--db", stored] for campaign in CAMPAIGNS for stored in ("hone.db", "winners.json")]
READERS += [["runs"], ["export", "--format", "json"], ["export", "--format", "winners"]]
RUNNERS = [["tune", "plain.yaml", "--db", "new.db"], ["run", "stages.yaml"], ["check", "t1.json"], ["devices"]]


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{command}: exit status {result.returncode}\n{result.stdout}{result.stderr}")
    return result.stdout


def outputs(hone, commands):
    return {" ".join(words): json.loads(run(hone, *words, "--json")) for words in commands}


def fields_of(value):
    """The value with only its keys left: what a script can count on, whatever is measured."""
    if isinstance(value, dict):
        return {key: fields_of(item) for key, item in value.items() if key not in ("metrics", "observed")}
    if isinstance(value, list):
        return [fields_of(item) for item in value[:1] if isinstance(item, dict) and "block" not in item] or None
    return None


def losses(old, new, place):
    """Where `new` lacks or changes something of `old`. It may hold more."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, item in old.items():
            # That release also called wrong results verified, and a front's members without the final checks.
            if key == "verified" and (old.get("status", "ok") != "ok" or ".pareto_front[" in place):
                continue
            # It is null where the stored winner ran, which it does only on the machine that recorded it.
            if key == "baseline" and item is None and key in new:
                continue
            yield from losses(item, new[key], f"{place}.{key}") if key in new else [f"{place}.{key} is gone"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from losses(before, after, f"{place}[{index}]")
    elif old != new:
        yield f"{place} was {old}, and is {new}"


def record(hone, client):
    for campaign in CAMPAIGNS:
        run(hone, "tune", campaign)
    run(client, "hone.db")
    run(hone, "export", "-o", "winners.json")
    RECORDED.mkdir(exist_ok=True)
    for name in ("hone.db", "winners.json"):
        shutil.copy(name, RECORDED / f"first-{name}")
    printed = {"values": outputs(hone, READERS), "fields": fields_of(outputs(hone, RUNNERS))}
    (RECORDED / "first-output.json").write_text(json.dumps(printed, separators=(",", ":")) + "\n")


def check(hone, client):
    for name in ("hone.db", "winners.json"):
        shutil.copy(RECORDED / f"first-{name}", name)
    old = json.loads((RECORDED / "first-output.json").read_text())
    found = list(losses(old["values"], outputs(hone, READERS), "as stored"))
    found += losses(fields_of(old["fields"]), fields_of(outputs(hone, RUNNERS)), "fields")
    # Writing upgrades the file, which must lose nothing either.
    run(hone, "tune", "virtual.yaml")
    others = [words for words in READERS if words[0] == "best" and words[1] != "virtual.yaml"]
    upgraded = outputs(hone, others)
    found += losses({key: old["values"][key] for key in upgraded}, upgraded, "upgraded")
    run(client, "client.db")
    return found


def main():
    hone, client = (Path(word).resolve() for word in sys.argv[1:3])
    os.environ.pop("HONE_DB", None)
    os.environ["HONE_DEVICE"] = "cpu"
    with tempfile.TemporaryDirectory(prefix="hone-release-") as folder:
        os.chdir(shutil.copytree(HERE / "campaigns", Path(folder) / "campaigns"))
        os.environ["HONE_PROGRAM_CACHE"] = f"{folder}/programs"
        found = record(hone, client) if "--record" in sys.argv else check(hone, client)
    return "\n".join(found) if found else 0


if __name__ == "__main__":
    sys.exit(main())
