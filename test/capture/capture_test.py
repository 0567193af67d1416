#!/usr/bin/env python3
"""Captures real programs: capture_test.py HONE [TEST...]"""

import array
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
HONE = Path(sys.argv.pop(1)).resolve()
PROGRAMS = Path(tempfile.mkdtemp(prefix="hone-capture-programs-"))


def setUpModule():
    unittest.addModuleCleanup(shutil.rmtree, PROGRAMS)
    for source in (HERE / "scenes.c", HERE.parents[1] / "examples/capture/blur.c"):
        flags = ["-Wall", "-Wextra", "-Werror", "-pthread", "-lOpenCL", "-lm"]
        subprocess.run(["cc", source, "-o", PROGRAMS / source.stem, *flags], check=True)


def ints_in(npy):
    content = npy.read_bytes()
    return list(array.array("i", content[content.index(b"\n", 10) + 1 :]))


class Capture(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="hone capture "))
        self.addCleanup(shutil.rmtree, self.folder)
        self.out = self.folder / "hone-capture"

    def start(self, *command, status=0, **more):
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300, **more)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def capture(self, *command, flags=()):
        """Each kernel's entry by its name, after checking that the program prints what it prints alone."""
        alone = self.start(*command)
        self.assertTrue(alone.stdout)
        captured = self.start(HONE, "capture", "--json", "--quiet", *flags, "--", *command)
        self.assertTrue(captured.stderr.endswith(alone.stdout), f"{captured.stderr}\nand not\n{alone.stdout}")
        return {kernel["name"]: kernel for kernel in json.loads(captured.stdout)["kernels"]}

    def reproduce(self, scene, *names):
        kernels = self.capture(PROGRAMS / "scenes", scene)
        found = {name: (kernel["status"], kernel["message"]) for name, kernel in kernels.items()}
        self.assertEqual(found, dict.fromkeys(names, ("reproduced", "")))
        return kernels

    def campaign(self, kernel):
        return (self.out / kernel / "campaign.yaml").read_text()

    def widen(self, kernel, parameter, values):
        text, changes = re.subn(rf"( {parameter}: {{values: )\[.*?\]", rf"\g<1>{values}", self.campaign(kernel))
        self.assertEqual(changes, 1)
        (self.out / kernel / "campaign.yaml").write_text(text)

    def tune(self, kernel, *flags):
        tuning = json.loads(self.start(HONE, "tune", f"hone-capture/{kernel}/campaign.yaml", "--json", *flags).stdout)
        self.assertEqual({result["status"] for result in tuning["results"]}, {"ok"})
        self.assertTrue(tuning["best"]["verified"])
        return tuning

    def test_a_c_program_is_captured_tuned_and_verified(self):
        captured = self.start(HONE, "capture", "--", PROGRAMS / "blur")
        self.assertEqual(captured.stdout, self.start(PROGRAMS / "blur").stdout)
        self.assertRegex(captured.stderr, r"\d% .* 3 +brighten\n")
        for kernel in ("blur", "brighten"):
            self.assertIn(f"hone-capture/{kernel}/campaign.yaml reproduces the launch", captured.stderr)

        tuning = self.tune("blur", "--max-evals", "4")
        self.assertEqual(len(tuning["results"]), 4)
        self.assertEqual(tuning["baseline"]["config"], {"STEP": 1, "local_x": 0, "local_y": 0})
        self.start(HONE, "export", "hone-capture/blur/campaign.yaml", "--format", "bundle", "-o", "blur.hone")
        self.assertNotIn(bytes(PROGRAMS), (self.folder / "blur.hone").read_bytes())
        self.assertIn("only the program's own configuration", self.tune("brighten")["advice"])

        # The objective settles the winner, whatever the times are.
        self.widen("brighten", "STEP", [1, 4])
        self.widen("brighten", "local_x", [32, 64])
        with open(self.out / "brighten/campaign.yaml", "a") as file:
            file.write("metrics: {merit: STEP / local_x}\nobjective: {maximize: merit}\n")
        advice = self.start(HONE, "tune", "hone-capture/brighten/campaign.yaml").stdout
        self.assertIn("Build with -DSTEP=4 in place of -DSTEP=1.", advice)
        self.assertIn("work-group size (local_work_size) of 32 in place of 64.", advice)

    def test_a_pyopencl_script_is_captured_tuned_and_verified(self):
        kernels = self.capture(HERE / "saxpy.py")
        self.assertEqual([kernel["status"] for kernel in kernels.values()], ["reproduced"] * 2)
        self.assertTrue(list(self.out.glob("*/include/pyopencl-complex.h")))
        self.assertIn("a: {type: float, value: 0.3}", self.campaign("saxpy"))
        tuning = self.tune("saxpy")
        self.assertEqual(sorted(result["config"]["local_x"] for result in tuning["results"]), [0, 16, 32, 48, 96])

    def test_sub_buffers_host_memory_offsets_and_a_buffer_passed_twice(self):
        self.reproduce("memory", "parts", "within", "twice", "hosted")
        self.assertEqual(ints_in(self.out / "parts/data/y.expected.npy"), list(range(3072, 6144, 3)))
        self.assertEqual(ints_in(self.out / "hosted/data/y.npy")[:2], [12345, 8])
        self.assertIn("args: [y, y]", self.campaign("twice"))
        self.assertIn("offset: [100]", self.campaign("twice"))
        self.assertIn("args: [y, hidden, null, work]", self.campaign("hosted").replace('"', ""))
        self.assertIn("work: {type: int, shape: [local_x], space: local}", self.campaign("hosted"))

    def test_values_keep_every_bit_and_images_their_channels(self):
        self.reproduce("values", "values", "picture")
        self.assertIn("a: {type: float, value: 0.1}", self.campaign("values"))
        self.assertIn("out: {type: float4, shape: [8, 16], space: image, role: output}", self.campaign("picture"))

    def test_strings_includes_that_are_removed_and_linked_units(self):
        self.reproduce("sources", "pieces", "linked")
        self.widen("pieces", "BLOCK", [8, 16])
        self.assertEqual(len(self.tune("pieces")["results"]), 2)

    def test_what_cannot_be_captured_is_listed_and_the_rest_go_on(self):
        kernels = self.capture(PROGRAMS / "scenes", "refused", flags=["--max-mib", "1"])
        for name, status, reason in [
            ("binary", "not_captured", "built from a binary"),
            ("shared", "not_captured", "shared virtual memory"),
            ("large", "not_captured", "2 MiB, past the limit of 1 MiB"),
            ("varies", "not_reproduced", "atomics, whose order varies"),
            ("small", "reproduced", ""),
        ]:
            self.assertEqual(kernels[name]["status"], status)
            self.assertIn(reason, kernels[name]["message"])
            self.assertEqual(kernels[name]["campaign"] is None, status == "not_captured")

    def test_a_launch_among_user_events_and_other_queues_sees_its_own_data(self):
        self.assertEqual(self.reproduce("events", "add")["add"]["launches"], 1)
        self.assertEqual(ints_in(self.out / "add/data/y.expected.npy"), list(range(52, 1076)))

    def test_threads_contexts_and_processes_add_up(self):
        self.assertEqual(self.reproduce("crowd", "add")["add"]["launches"], 3000)

    def test_a_warm_up_gives_way_and_a_later_capture_keeps_edits(self):
        self.reproduce("warm-up", "add")
        self.assertIn("a: {type: int, value: 7}", self.campaign("add"))
        self.assertEqual(self.reproduce("warm-up", "add")["add"]["campaign"], "hone-capture/add/campaign.yaml")
        self.widen("add", "local_x", [32, 64])
        self.assertEqual(self.reproduce("warm-up", "add")["add"]["campaign"], "hone-capture/add-2/campaign.yaml")
        self.assertIn("[32, 64]", self.campaign("add"))

    def test_only_chosen_kernels_are_written(self):
        command = ["capture", "-o", "mine", "--kernel", "brighten", "--kernel", "blurr", "--", PROGRAMS / "blur"]
        self.assertIn("no kernel 'blurr'; did you mean 'blur'?", self.start(HONE, *command).stderr)
        self.assertEqual(sorted(os.listdir(self.folder / "mine")), [".driver", "brighten"])

    def test_input_flags_status_and_signals_are_the_programs(self):
        command = ["sh", "-c", 'cat; echo "$@"; exit 7', "sh", "--json", "--", "[a,b]", "", "-h"]
        result = self.start(HONE, "capture", "--", *command, input="typed\n", status=7)
        self.assertEqual(result.stdout, "typed\n--json -- [a,b]  -h\n")
        self.assertIn("launched no OpenCL kernel", result.stderr)
        self.assertIn("cannot start nowhere", self.start(HONE, "capture", "--", "nowhere", status=2).stderr)

        command = [HONE, "capture", "-q", "--", "sh", "-c", "echo ready; exec sleep 100"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE) as hone:
            hone.stdout.readline()
            hone.terminate()
            self.assertEqual(hone.wait(50), 128 + signal.SIGTERM)

    def test_a_loader_that_joins_folder_and_file_without_a_slash_finds_the_driver(self):
        listed = self.start(HONE, "capture", "--", "sh", "-c", 'cat "${OCL_ICD_VENDORS}hone.icd"').stdout
        self.assertTrue(listed.endswith("/hone-capture.so\n"), listed)

    def test_a_process_that_outlives_the_capture_still_has_its_driver(self):
        variables = self.start(HONE, "capture", "--", "env", "-0").stdout.rstrip("\0").split("\0")
        later = self.start(PROGRAMS / "blur", env=dict(variable.split("=", 1) for variable in variables))
        self.assertIn("mean brightness", later.stdout)


if __name__ == "__main__":
    unittest.main(verbosity=2)
