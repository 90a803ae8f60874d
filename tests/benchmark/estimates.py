"""Prints the errors and the speed-ups of --estimate and --skip-untimed: estimates.py GPUSIM WORKLOADS

The speed-ups are in CPU seconds of the whole process, on one thread and without a database: the median of five
runs, in which the modes take turns.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass

# A case runs on a preset, or on one part in so many of a V100, so that it has about 20 waves or more.
CASES = [
    ("apps/vector_add", "streaming", "hopper", 1),
    ("apps/vector_add", "streaming", "volta", 1),
    ("apps/reduce_shuffle", "reduction", "volta", 1),
    ("apps/histogram_global", "atomics", "volta", 2),
    ("apps/transpose_naive", "strided stores", "volta", 1),
    ("apps/black_scholes", "transcendentals", "volta", 2),
    ("apps/block_scan", "barriers", "volta", 4),
    ("apps/softmax_rows", "row reductions", "volta", 4),
    ("apps/bfs_expand", "irregular graph", "volta", 8),
    ("apps/stencil3d", "reuse in caches", "volta", 8),
    ("more/spmv_warp_rows", "sparse rows", "volta", 16),
    ("more/fft_radix2", "shared memory", "volta", 16),
    ("more/bloom_insert", "scattered atomics", "volta", 8),
    ("more/cyclic_reduction", "divergence", "volta", 16),
    ("more/adam_step", "updates in place", "volta", 4),
    ("apps/conv2d_constant", "convolution", "volta", 2),
    ("speed/sgemm_tiled", "compute", "volta", 32),
    ("speed/mandelbrot", "uneven blocks", "volta", 32),
    ("speed/gather_random", "scattered reads", "volta", 4),
    ("apps/copy_float4", "streaming", "turing", 1),
]
RUNS = 5
MODES: list[list[str]] = [[], ["--estimate"], ["--skip-untimed"]]


@dataclass
class Run:
    seconds: float
    cycles: int
    dram_bytes: float
    waves: float


def part_of_volta(parts: int) -> list[str]:
    settings = {"gpu.sms": 80 // parts, "gpu.gpcs": max(6 // parts, 1), "dram.channels": 32 // parts}
    settings["l2.size_kib"] = 6144 // parts
    return [f"--set={key}={value}" for key, value in settings.items()]


def simulate(command: list[str]) -> Run:
    with subprocess.Popen(
        [*command, "--json", "--no-db", "--threads=1"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        assert child.stdout
        summary = json.load(child.stdout)
        _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        raise SystemExit(f"failed: {' '.join(command)}: {summary['error']}")
    launch = summary["launches"][0]
    metrics = launch["metrics"]
    dram_bytes = metrics["dram__bytes_read.sum"] + metrics["dram__bytes_write.sum"]
    waves = metrics["launch__waves_per_multiprocessor"]
    return Run(usage.ru_utime + usage.ru_stime, launch["cycles"], dram_bytes, waves)


def median_run(runs: Iterable[Run]) -> Run:
    return sorted(runs, key=lambda run: run.seconds)[RUNS // 2]


def main(gpusim: str, workloads: str) -> None:
    print("| case | style | GPU | waves | full, s | `--estimate` | cycles | DRAM bytes | `--skip-untimed` | cycles |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for case, style, preset, parts in CASES:
        command = [gpusim, "--config", preset, f"{workloads}/{case}.ptx", *(part_of_volta(parts) if parts > 1 else [])]
        by_round = [[simulate(command + mode) for mode in MODES] for _ in range(RUNS)]
        full, estimate, skipping = map(median_run, zip(*by_round))
        print(
            f"| `{case}` | {style} | {f'1/{parts} ' if parts > 1 else ''}`{preset}` | {full.waves:.0f} "
            f"| {full.seconds:.2f} | {full.seconds / estimate.seconds:.1f}x | {estimate.cycles / full.cycles - 1:+.1%} "
            f"| {estimate.dram_bytes / full.dram_bytes - 1:+.0%} "
            f"| {full.seconds / skipping.seconds:.1f}x | {skipping.cycles / full.cycles - 1:+.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    main(sys.argv[1], sys.argv[2])
