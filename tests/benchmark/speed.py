"""Prints how fast gpusim simulates, and how its cost grows: speed.py GPUSIM WORKLOADS

Each figure is of the whole process, start-up and the default database included, and is the median of several runs.
Commands that are compared take turns, so that a slow spell of the host falls on them alike.
Host instructions are counted by Valgrind, since a virtual machine seldom has the processor's own counters.
A child inherits the peak memory of this process, so none shows less than about 19 MiB.
"""

import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

RUNS = 5
CLOSE_RUNS = 25  # to tell a few percent
THREADS = ("--threads=1", "--threads=2")
CASES = [
    ("compute", "volta", "speed/sgemm_tiled"),
    ("divergence", "volta", "speed/mandelbrot"),
    ("barriers", "volta", "speed/reduce_shared"),
    ("caches", "volta", "speed/stencil2d"),
    ("streaming", "volta", "speed/saxpy"),
    ("scattered reads", "volta", "speed/gather_random"),
    ("compute", "hopper", "apps/nbody"),
    ("shared memory", "hopper", "apps/sgemm_tiled"),
    ("Tensor Cores", "hopper", "apps/wmma_f16"),
    ("several GPUs", "dgx-h100", "multi-gpu/halo_exchange"),
]

# Each thread counts down, and then stores a word in the buffer's first page.
COUNT_DOWN = """.version 8.0
.target sm_70
.address_size 64
.visible .entry count_down(.param .u64 data, .param .u32 trips)
{
    .reg .b32 %r<2>; .reg .b64 %d; .reg .pred %p;
    ld.param.u64 %d, [data]; ld.param.u32 %r0, [trips];
again:
    .pragma "nounroll";
    sub.u32 %r0, %r0, 1; setp.ne.u32 %p, %r0, 0; @%p bra again;
    mov.u32 %r1, %tid.x; mad.wide.u32 %d, %r1, 4, %d; st.global.u32 [%d], %r1;
    ret;
}
"""
SMALL = {"words": 1024, "grid": 1, "block": 256, "trips": 1, "repeat": 1}
# What is changed from SMALL, before and after.
GROWTHS: list[tuple[str, str, dict[str, int], dict[str, int]]] = [
    ("8 GiB allocated, against 4 KiB", "hopper", {}, {"words": 2**31}),
    ("10 times the grid", "volta", {"grid": 4000}, {"grid": 40000}),
    ("10 times the launches", "volta", {"repeat": 1000}, {"repeat": 10000}),
    ("10 times the run length", "volta", {"trips": 10000}, {"trips": 100000}),
]


@dataclass
class Measurement:
    instructions: int
    seconds: float
    cpu_seconds: float
    peak_mib: float

    @property
    def millions_a_second(self) -> float:
        return self.instructions / self.seconds / 1e6


def run_once(command: list[str]) -> Measurement:
    with tempfile.TemporaryDirectory() as scratch:
        path = f"{scratch}/runs.db"
        start = time.perf_counter()
        with subprocess.Popen([*command, "--db", path], stdout=subprocess.DEVNULL) as child:
            _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if child.returncode:
            raise SystemExit(f"failed: {' '.join(command)}")
        with closing(sqlite3.connect(path)) as database:
            (instructions,) = database.execute("SELECT sum(warp_instructions) FROM launches").fetchone()
    return Measurement(instructions, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure_in_turn(commands: list[list[str]], rounds: int = RUNS) -> list[Measurement]:
    by_round = [[run_once(command) for command in commands] for _ in range(rounds)]
    return [
        Measurement(
            runs[0].instructions,
            statistics.median(run.seconds for run in runs),
            statistics.median(run.cpu_seconds for run in runs),
            max(run.peak_mib for run in runs),
        )
        for runs in zip(*by_round)
    ]


def measure(command: list[str]) -> Measurement:
    return measure_in_turn([command])[0]


def count_host_instructions(command: list[str]) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        counts = Path(scratch, "counts")
        valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts}"]
        subprocess.run([*valgrind, *command, "--db", f"{scratch}/runs.db"], capture_output=True, check=True)
        return int(counts.read_text().rpartition("summary:")[2])


def measure_count_down(gpusim: str, preset: str, changes: dict[str, int], *options: str) -> Measurement:
    sizes = SMALL | changes
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "count_down.ptx").write_text(COUNT_DOWN)
        Path(scratch, "count_down.launch").write_text(
            f"[buffer data]\ntype = u32\ncount = {sizes['words']}\n[launch count_down]\ngrid = {sizes['grid']}\n"
            f"block = {sizes['block']}\nargs = data, {sizes['trips']}\nrepeat = {sizes['repeat']}\n"
        )
        return measure([gpusim, "--config", preset, "--threads=1", *options, f"{scratch}/count_down.ptx"])


def print_growth(title: str, before: Measurement, after: Measurement) -> None:
    print(
        f"{title:46}{before.cpu_seconds:8.3f}{after.cpu_seconds:8.3f}{after.cpu_seconds / before.cpu_seconds:7.2f}"
        f"{before.peak_mib:12.0f}{after.peak_mib:7.0f}",
        flush=True,
    )


def print_scale(gpusim: str, workloads: str) -> None:
    start_up = measure_count_down(gpusim, "volta", {})
    print(f"\nStart-up, with one tiny block: {start_up.cpu_seconds * 1000:.0f} ms of CPU")
    print(f"{'CPU seconds and peak MiB on one thread':46}  before   after  ratio      before  after")
    for title, preset, before, after in GROWTHS:
        print_growth(title, measure_count_down(gpusim, preset, before), measure_count_down(gpusim, preset, after))
    for case in ("saxpy", "mandelbrot"):
        command = [gpusim, "--threads=1", f"{workloads}/speed/{case}.ptx"]
        none, default, every = measure_in_turn([[*command, f"--sample={cycles}"] for cycles in (0, 500, 1)], CLOSE_RUNS)
        print_growth(f"{case}: the default series, against none", none, default)
        print_growth(f"{case}: --sample 1, against the default", default, every)
    sparse = {"grid": 80, "block": 64, "trips": 3000}  # few issues for each cycle that is logged
    default, every = (measure_count_down(gpusim, "volta", sparse, f"--sample={cycles}") for cycles in (500, 1))
    print_growth("two warps an SM: --sample 1, likewise", default, every)


def print_rates(gpusim: str, workloads: str) -> None:
    has_valgrind = shutil.which("valgrind") is not None
    print("Millions of warp instructions a second; on one thread, the host's instructions for each, and peak memory")
    if not has_valgrind:
        print("Install valgrind for the host's instructions.")
    print(f"{'case':25}{'stresses':17}{'preset':9} 1 thread  2 threads  functional   host   MiB")
    for stresses, preset, case in CASES:
        command = [gpusim, "--config", preset, f"{workloads}/{case}.ptx"]
        one, two, functional = measure_in_turn([[*command, mode] for mode in (*THREADS, "--functional")])
        host = count_host_instructions([*command, "--threads=1"]) // one.instructions if has_valgrind else "-"
        print(
            f"{case:25}{stresses:17}{preset:9}{one.millions_a_second:9.1f}{two.millions_a_second:11.1f}"
            f"{functional.millions_a_second:12.1f}{host:>7}{one.peak_mib:6.0f}",
            flush=True,
        )


def print_applications(gpusim: str, workloads: str) -> None:
    pairs = [
        measure_in_turn([[gpusim, "--config=hopper", str(case), threads] for threads in THREADS], rounds=1)
        for case in sorted(Path(workloads, "apps").glob("*.ptx"))
    ]
    gains = [one.seconds / two.seconds for one, two in pairs]
    gain = sum(one.seconds for one, _ in pairs) / sum(two.seconds for _, two in pairs)
    cpu_seconds = sum(one.cpu_seconds for one, _ in pairs)
    print(f"\nAll {len(pairs)} of apps/ on hopper, once: {cpu_seconds:.0f} CPU seconds on one thread")
    print(f"Two threads are {gain:.2f} times as fast: from {min(gains):.2f} to {max(gains):.2f} on single cases")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    print_rates(sys.argv[1], sys.argv[2])
    print_applications(sys.argv[1], sys.argv[2])
    print_scale(sys.argv[1], sys.argv[2])
