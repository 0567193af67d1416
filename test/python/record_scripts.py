"""Runs each script of scripts/ in a folder of its own under the working one, and keeps what it left in its globals."""

import contextlib
import pickle
import runpy
import shutil
import traceback
from pathlib import Path

import kernel_tuner

SCRIPTS = Path(__file__).parent / "scripts"


def record(script):
    left = runpy.run_path(str(script), run_name="__main__")
    results = [
        {key: str(value) if isinstance(value, str) else value for key, value in result.items()}
        for result in left.get("results", ())
    ]
    return {
        "package": kernel_tuner.__name__,
        "results": results,
        "env": sorted(left.get("env", ())),
        "outputs": left.get("outputs", []),
        "facts": left.get("facts"),
    }


for script in sorted(SCRIPTS.glob("*.py")):
    shutil.copytree(SCRIPTS / "kernels", Path(script.stem, "kernels"))
    with contextlib.chdir(script.stem):
        try:
            Path("record.pickle").write_bytes(pickle.dumps(record(script)))
        except Exception:
            Path("error.txt").write_text(traceback.format_exc())
