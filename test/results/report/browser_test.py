#!/usr/bin/env python3
"""Loads reports in Chromium. Its argument is the program that writes them."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from chromium import Chromium

SKIPPED = 77
PROGRAM = shutil.which("chromium") or shutil.which("chromium-browser")
COMPLAINTS = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening")


class ReportTest(unittest.TestCase):
    browser: Chromium
    folder: Path
    hostile: str

    @classmethod
    def setUpClass(cls) -> None:
        assert PROGRAM
        cls.folder = Path(tempfile.mkdtemp(prefix="hone-"))
        cls.addClassCleanup(shutil.rmtree, cls.folder, ignore_errors=True)
        cls.hostile = subprocess.check_output([sys.argv[1], cls.folder], text=True)
        cls.browser = Chromium(PROGRAM, cls.folder)
        cls.addClassCleanup(cls.browser.close)

    def texts(self, selector: str) -> list[str]:
        return list(self.browser.evaluate(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)"))

    def click(self, selector: str, index: int = 0) -> None:
        self.browser.evaluate(f"document.querySelectorAll({selector!r})[{index}].click()")
        self.browser.settle()

    def column(self, name: str) -> list[str]:
        return self.texts(f"#results td:nth-child({self.texts('#results th').index(name) + 1})")

    def sort_by(self, name: str) -> None:
        self.click("#results th button", self.texts("#results th").index(name))

    def filter(self, text: str) -> str:
        self.browser.evaluate("document.querySelector('#filter').select()")
        self.browser.evaluate("document.querySelector('#filter').focus()")
        self.browser.call("Input.insertText", text=text)
        return self.texts("#position")[0]

    def complaints(self) -> list[object]:
        return [event for event in self.browser.events if event["method"] in COMPLAINTS]

    def assert_quiet(self) -> None:
        """No error, no request but the page's own, and nothing wider than the window."""
        self.assertEqual(self.complaints(), [])
        requests = [event for event in self.browser.events if event["method"] == "Network.requestWillBeSent"]
        self.assertEqual(
            [event["params"]["request"]["url"] for event in requests], [self.browser.evaluate("document.URL")]
        )
        self.assertFalse(self.browser.evaluate("document.documentElement.scrollWidth > innerWidth"))
        self.assertNotRegex(self.texts("main")[0], "NaN|undefined|Infinity|null")

    def test_hostile_names_stay_text_on_wide_and_narrow_screens(self) -> None:
        for width in (1280, 360):
            self.browser.load(self.folder / "hostile.html", width)
            self.assertEqual(self.texts("main h1"), [self.hostile])
            self.assertEqual(self.texts("#winner .chip b"), ["30", self.hostile])
            self.assertTrue(self.texts("#failures pre")[0].startswith(self.hostile))
            self.assertEqual(self.texts("img"), [])
            self.assert_quiet()

    def test_every_section_shows_the_results(self) -> None:
        self.browser.load(self.folder / "hostile.html")
        self.assertEqual(self.texts("#winner td .tag"), ["winner", "tie", "default"])
        self.assertEqual(self.texts("#importance code"), ["block", "__proto__"])
        self.assertEqual(self.texts("#failures summary b"), ["4", "4"])
        self.assertEqual(sum(int(hint.split()[0]) for hint in self.texts("#distribution rect title")), 52)
        self.assertTrue(self.texts("#progress circle")[-1].startswith("block=30,"))
        self.assertEqual((len(self.texts("#heat rect title")), len(self.texts("#heat .hole"))), (52, 8))
        self.assertEqual(len(self.texts("#pareto circle")), 26)
        self.assertEqual(self.texts("#pareto td")[0], "0.95")
        self.assertEqual(len(self.texts("#effects svg")), 2)
        self.assertEqual([hint.split()[0] for hint in self.texts("body > .cards circle")], ["0.95", "2"])
        self.click("#overview button", 1)
        self.assertEqual(self.texts("#winner .figure b")[0], "2 ms")
        self.assert_quiet()

    def test_the_table_sorts_filters_and_pages(self) -> None:
        self.browser.load(self.folder / "hostile.html")
        self.assertEqual(self.column("time (ms)")[:3], ["1", "2", "2"])
        self.sort_by("time (ms)")
        self.assertEqual(self.column("time (ms)")[:3], ["60", "58", "56"])
        self.sort_by("block")
        self.assertEqual(self.column("block"), [str(1 + row // 2) for row in range(25)])
        self.click("#next")
        self.assertEqual(self.texts("#position"), ["26 to 50 of 60"])
        self.assertEqual(self.filter("block=2"), "1 to 2 of 2")
        self.assertEqual(self.filter("time<3"), "1 to 3 of 3")
        self.filter("status!=ok PLAIN block>=10")
        self.assertEqual(self.column("block"), ["14", "21", "28"])
        self.assertEqual(self.filter("<b>absent"), "Nothing matches")
        self.assert_quiet()

    def test_the_kernels_shares_and_the_size_of_the_space_are_shown(self) -> None:
        self.browser.load(self.folder / "wide.html")
        self.assertEqual(self.texts("#shares code"), [self.hostile, "fill total"])
        self.assertEqual(self.texts("#shares .number"), ["75% in 1,000 launches", "25% in 1 launch"])
        self.assertEqual(self.texts("#winner .figure")[-1], "40in the space, of 1,024 combinations; 10% tried")
        self.assert_quiet()

    def test_status_and_time_stay_in_view_and_parameters_with_one_value_are_left_out(self) -> None:
        self.browser.load(self.folder / "wide.html", 1300)
        heads = self.texts("#results th")
        self.assertEqual([name for name in "abc" if name in heads], ["a"])
        self.assertEqual(self.texts("#fixed code"), ["b=0, c=0"])
        for scrolled in (0, 100000):
            self.browser.evaluate(f"document.querySelector('#results .scroll').scrollLeft = {scrolled}")
            for name in ("status", "time (ms)"):
                box = f"document.querySelectorAll('#results th')[{heads.index(name)}].getBoundingClientRect()"
                self.assertTrue(self.browser.evaluate(f"{box}.left >= 0 && {box}.right <= innerWidth"))
        self.assertGreater(self.browser.evaluate("document.querySelector('#results .scroll').scrollLeft"), 1000)

    def test_the_policy_stops_a_script_that_is_not_the_reports(self) -> None:
        page = self.folder / "tampered.html"
        text = (self.folder / "hostile.html").read_text(encoding="utf-8")
        page.write_text(text.replace("</body>", "<script>document.title = 'ran'</script>"), encoding="utf-8")
        self.browser.load(page)
        self.assertNotEqual(self.browser.evaluate("document.title"), "ran")
        self.assertIn("Content Security Policy", str(self.complaints()))

    def test_one_result_no_good_result_and_equal_or_extreme_times_are_drawn(self) -> None:
        self.browser.load(self.folder / "odd.html")
        for index in range(5):
            self.click("#overview button", index)
            self.assertEqual(self.texts("#winner h2")[0] == "No winner", index == 1)
            self.assert_quiet()

    def test_100000_results_make_a_small_page(self) -> None:
        self.browser.load(self.folder / "large.html")
        self.sort_by("time (ms)")
        self.assertEqual(self.column("time (ms)")[0], "100000")
        self.assertEqual(self.filter("a=3"), "1 to 25 of 10,000")
        self.assertLess(self.browser.evaluate("document.querySelectorAll('*').length"), 5000)
        self.assertLess((self.folder / "large.html").stat().st_size, 4_000_000)
        self.assert_quiet()


if __name__ == "__main__":
    if not PROGRAM:
        print("skipped: chromium is not installed")
        sys.exit(SKIPPED)
    unittest.main(argv=sys.argv[:1])
