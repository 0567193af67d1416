"""The campaigns that Hone and Kernel Tuner both tune, as Kernel Tuner's tune_kernel takes them."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CAMPAIGN_FOLDER = ROOT / "tools" / "bench" / "campaigns"

Json = dict[str, Any]
Config = tuple[int, ...]


@dataclass(frozen=True)
class PeerCampaign:
    path: Path
    source: Path
    size: int
    parameters: dict[str, list[int]]
    restrictions: list[str]
    make_launch: Callable[[int], Json]  # the options for running and checking the kernel at a size
    # Work-group sizes that Hone derives, each with the restriction that fixes it: Kernel Tuner needs a parameter.
    derived: dict[str, str] = field(default_factory=dict)

    def config_of(self, values: Json) -> Config:
        return tuple(int(values[name]) for name in self.parameters)

    def run(self, launch: Json, **options: Any) -> list[Json]:
        return replace(
            self,
            parameters=self.parameters | {name: list(range(32, 257, 32)) for name in self.derived},
            restrictions=[*self.restrictions, *self.derived.values()],
        )._tune(**launch, **options)

    def replay(self, recording: Path, **options: Any) -> list[Json]:
        """Without the derived parameters, which would leave a strategy few valid neighbours."""
        return self._tune(arguments=[], cache=str(recording), simulation_mode=True, **options)

    def _tune(self, **options: Any) -> list[Json]:
        import kernel_tuner

        results: list[Json] = kernel_tuner.tune_kernel(
            self.source.stem,
            self.source.read_text(),
            (self.size, self.size),
            tune_params=self.parameters,
            restrictions=self.restrictions,
            lang="OpenCL",
            quiet=True,
            **options,
        )[0]
        return results


def matrices(size: int) -> list[Any]:
    import numpy

    generator = numpy.random.default_rng(1)
    return [generator.uniform(-1, 1, (size, size)).astype(numpy.float32) for _ in range(2)]


def make_gemm_launch(size: int) -> Json:
    import numpy

    a, b = matrices(size)
    return {
        "arguments": [numpy.int32(size), a, b, numpy.zeros_like(a)],
        "answer": [None, None, None, a.T @ b],
        "atol": 1e-2,
        "block_size_names": ["items"],
        "grid_div_x": ["BN"],
        "grid_div_y": ["BM"],
    }


def make_blur_launch(size: int) -> Json:
    import numpy

    side = 7
    generator = numpy.random.default_rng(1)
    image = generator.random((size + side - 1, size + side - 1), numpy.float32)
    weights = generator.random((side, side), numpy.float32)
    answer = numpy.zeros((size, size), numpy.float32)
    for y, x in itertools.product(range(side), repeat=2):
        answer += weights[y, x] * image[y : y + size, x : x + size]
    return {
        "arguments": [numpy.zeros_like(answer), image, weights, numpy.int32(size)],
        "answer": [answer, None, None, None],
        "atol": 1e-4,
        "block_size_names": ["BLOCK_X", "BLOCK_Y"],
        "grid_div_x": ["BLOCK_X", "TILE_X"],
        "grid_div_y": ["BLOCK_Y", "TILE_Y"],
    }


def gemm_restrictions(min_items: int, local_bytes: int) -> list[str]:
    return [
        f"{min_items} * TM * TN <= BM * BN and BM * BN <= 256 * TM * TN",
        "BM % (4 * TM) == 0 and BN % (8 * TN) == 0",
        "BK * TM * TN % (4 * BN) == 0 and BK * TM * TN % (4 * BM) == 0",
        "UNROLL <= BK",
        f"8 * BK * (BM + BN) <= {local_bytes}",
    ]


TILED_GEMM = PeerCampaign(
    path=ROOT / "configs" / "tiled_gemm.yaml",
    source=ROOT / "configs" / "tiled_gemm.cl",
    size=4096,
    parameters={
        "BM": [64, 128, 256],
        "BN": [64, 128, 256],
        "BK": [8, 16],
        "TM": [4, 8, 16],
        "TN": [4, 8, 16],
        "UNROLL": [1, 2, 4, 8, 16],
    },
    restrictions=gemm_restrictions(64, 49152),
    make_launch=make_gemm_launch,
    derived={"items": "items * TM * TN == BM * BN"},
)

WIDE_GEMM = replace(
    TILED_GEMM,
    path=CAMPAIGN_FOLDER / "wide_gemm.yaml",
    size=3072,
    parameters={
        "BM": [32, 48, 64, 96, 128, 192, 256],
        "BN": [32, 48, 64, 96, 128, 192, 256],
        "BK": [4, 8, 12, 16, 24, 32, 48],
        "TM": [4, 8, 12, 16],
        "TN": [4, 8, 12, 16],
        "UNROLL": [1, 2, 4, 8, 16, 32],
    },
    restrictions=gemm_restrictions(32, 49152),
)

BLUR = PeerCampaign(
    path=CAMPAIGN_FOLDER / "blur.yaml",
    source=CAMPAIGN_FOLDER / "blur.cl",
    size=4096,
    parameters={
        "BLOCK_X": list(range(16, 257, 16)),
        "BLOCK_Y": [1, 2, 4, 8, 16],
        "TILE_X": [1, 2, 3, 4],
        "TILE_Y": [1, 2, 3, 4],
        "STAGED": [0, 1],
        "PADDING": [0, 1],
    },
    restrictions=[
        "32 <= BLOCK_X * BLOCK_Y <= 1024",
        "PADDING <= STAGED",
        "STAGED * 4 * (BLOCK_X * TILE_X + 6 + PADDING) * (BLOCK_Y * TILE_Y + 6) <= 49152",
    ],
    make_launch=make_blur_launch,
)
