"""Updates one device's part of a winners file that ships with Hone."""

import json
from pathlib import Path


def split_devices(text: str) -> tuple[str, dict[str, str], str]:
    """A winners file's start, each device's lines by its name, and its end. Hone's layout is kept for diffs."""
    first, last = text.index("    {\n"), text.rindex("\n  ]")
    blocks = text[first:last].replace("\n    },\n", "\n    }\0").split("\0")
    return text[:first], {json.loads(block)["device"]["name"]: block for block in blocks}, text[last:]


def merge_winners(path: Path, exported: str) -> None:
    """Replaces the devices that `hone export` gave, and keeps the others."""
    start, tuned, end = split_devices(exported)
    kept = split_devices(path.read_text())[1] if path.exists() else {}
    path.write_text(start + ",\n".join(block for _, block in sorted((kept | tuned).items())) + end)
    print(f"Wrote {path}")
