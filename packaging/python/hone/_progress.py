"""One line that follows a search, on a terminal or in a notebook."""

import html
import shutil
import sys
import time
from typing import Any

from hone._results import Progress


def describe(progress: Progress) -> str:
    if progress.is_racing:
        return f"{progress.campaign}: racing the finalists"
    parts = [f"{progress.campaign}: {progress.done}" + (f"/{progress.budget}" if progress.budget else "")]
    if progress.failed:
        parts.append(f"{progress.failed} failed")
    if progress.remaining_ms:
        parts.append(f"{progress.remaining_ms / 1000:.0f} s left")
    if progress.best_config is not None:
        config = ", ".join(f"{name}={value}" for name, value in progress.best_config.items())
        parts.append(f"best {progress.best_time_ms:.4g} ms ({config})")
    return ", ".join(parts)


class ProgressLine:
    def __init__(self) -> None:
        ipython = sys.modules.get("IPython")
        self._is_notebook = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
        self._display: Any = None
        self._is_drawn = False
        self._shown_at = 0.0

    def update(self, progress: Progress) -> None:
        if time.monotonic() < self._shown_at + 0.1:
            return
        self._shown_at = time.monotonic()
        if self._is_notebook:
            share = f' value="{progress.done}" max="{progress.budget}"' if progress.budget else ""
            self._show_html(f"<progress{share}></progress> {html.escape(describe(progress))}")
        elif sys.stderr.isatty():
            line = describe(progress)[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line}\033[K", end="", file=sys.stderr, flush=True)
            self._is_drawn = True

    def notice(self, text: str) -> None:
        self.erase()
        print(f"hone: {text}", file=sys.stderr)

    def erase(self) -> None:
        if self._display is not None:
            self._show_html("")
        elif self._is_drawn:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
        self._is_drawn = False

    def _show_html(self, text: str) -> None:
        if self._display is None:
            self._display = sys.modules["IPython.display"].display({"text/html": text}, raw=True, display_id=True)
        else:
            self._display.update({"text/html": text}, raw=True)
