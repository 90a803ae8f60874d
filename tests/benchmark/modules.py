"""Prints how long it takes to parse and lower 50,000 lines of PTX, in the shapes that cost most: modules.py GPUSIM

Each figure is of a whole functional run of one warp, in which the kernels end at once, and is the median of five runs.
The default database has a row for every machine op, so its cost is shown apart.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from speed import RUNS, measure

HEADER = ".version 8.0\n.target sm_70\n.address_size 64\n"


def kernel(name: str, live: int, body: list[str]) -> str:
    """Loads `live` values, and stores them after the body."""
    return "\n".join(
        [
            f".visible .entry {name}(.param .u64 data, .param .u32 skip) {{",
            f".reg .b32 %r<60000>; .reg .f32 %f<{live}>, %t<10002>; .reg .b64 %d, %a<10002>; .reg .pred %p<10000>;",
            ".shared .align 16 .b8 tile[4096];",
            "ld.param.u32 %r0, [skip]; setp.ne.u32 %p0, %r0, 0; @%p0 ret;",
            "ld.param.u64 %d, [data]; mov.u32 %r0, %tid.x; mad.wide.u32 %d, %r0, 4, %d;",
            *(f"ld.global.f32 %f{i}, [%d+{4 * i}];" for i in range(live)),
            *body,
            *(f"st.global.f32 [%d+{4 * i}], %f{live - 1 - i};" for i in range(live)),
            "ret; }\n",
        ]
    )


def products(live: int, first: int, count: int) -> list[str]:
    return [
        f"fma.rn.f32 %f{i % live}, %f{i * 7 % live}, %f{(i * 13 + 1) % live}, %f{i % live};"
        for i in range(first, first + count)
    ]


def kernels(live: int, count: int, length: int) -> str:
    return "".join(kernel(f"k{i}", live, products(live, 0, length)) for i in range(count))


def branches(live: int, count: int, length: int) -> str:
    body = []
    for i in range(count):
        body += [f"setp.lt.u32 %p{i}, %r0, {i % 1000};", f"@%p{i} bra L{i};"]
        body += [*products(live, i * length, length), f"L{i}:"]
    return kernel("k0", live, body)


def loops(live: int, count: int, length: int) -> str:
    body = []
    for i in range(count):
        body += ["mov.u32 %r1, 0;", f"L{i}:", *products(live, i * length, length)]
        body += ["add.s32 %r1, %r1, 1;", "setp.lt.s32 %p1, %r1, %r0;", f"@%p1 bra L{i};"]
    return kernel("k0", live, body)


def divisions(live: int, count: int) -> str:
    body = []
    for i in range(0, count * 10, 10):
        body += [f"div.rn.f32 %f{i % live}, %f{i * 7 % live}, %f{(i + 1) % live};", *products(live, i + 1, 9)]
    return kernel("k0", live, body)


def unrolled_tiles(count: int) -> str:
    """As nvcc unrolls a matrix product: each step has 8 + 8 factors in shared memory, and 64 sums."""
    body = ["mov.u32 %r1, tile;", "mad.lo.s32 %r2, %r0, 32, %r1;"]
    for step in range(count):
        if step % 8 == 0:
            body += [f"ld.global.f32 %t0, [%d+{128 * step}];", "st.shared.f32 [%r2], %t0;", "bar.sync 0;"]
        first = 16 * step + 1
        body += [f"ld.shared.f32 %t{first + i}, [%r{1 + i // 8}+{step % 8 * 64 + 4 * i}];" for i in range(16)]
        body += [f"fma.rn.f32 %f{i}, %t{first + i // 8}, %t{first + 8 + i % 8}, %f{i};" for i in range(64)]
    return kernel("k0", 64, body)


def unrolled_accesses(count: int) -> str:
    """As nvcc unrolls a loop over an array: each step checks its index, and loads and stores an element."""
    body = []
    for i in range(1, count + 1):
        body += [
            f"add.s32 %r{i}, %r0, {256 * i};",
            f"setp.ge.s32 %p{i}, %r{i}, 1000000;",
            f"@%p{i} bra L{i};",
            f"mul.wide.s32 %a{2 * i}, %r{i}, 4;",
            f"add.s64 %a{2 * i + 1}, %d, %a{2 * i};",
            f"ld.global.f32 %t{2 * i}, [%a{2 * i + 1}];",
            f"mul.f32 %t{2 * i + 1}, %t{2 * i}, %f0;",
            f"add.f32 %f1, %f1, %t{2 * i + 1};",
            f"st.global.f32 [%a{2 * i + 1}], %f1;",
            f"L{i}:",
        ]
    return kernel("k0", 2, body)


def unrolled_hash(count: int) -> str:
    """As nvcc unrolls the rounds of a hash: each rotates, mixes and adds the words of earlier ones."""
    body = [f"ld.global.u32 %r{i}, [%d+{4 * i}];" for i in range(1, 21)]
    for i in range(21, 21 + 5 * count, 5):
        body += [
            f"shf.l.wrap.b32 %r{i}, %r{i - 1}, %r{i - 1}, 7;",
            f"and.b32 %r{i + 1}, %r{i - 6}, %r{i - 11};",
            f"xor.b32 %r{i + 2}, %r{i}, %r{i + 1};",
            f"add.s32 %r{i + 3}, %r{i + 2}, %r{i - 16};",
            f"add.s32 %r{i + 4}, %r{i + 3}, {i * 40503};",
        ]
    return kernel("k0", 1, [*body, f"mov.b32 %f0, %r{20 + 5 * count};"])


@dataclass
class Shape:
    title: str
    generate: Callable[[], str]
    launched: int = 1  # of its kernels


SHAPES = [
    Shape("100 kernels, one launched", lambda: kernels(40, 100, 415)),
    Shape("100 kernels, all launched", lambda: kernels(40, 100, 415), launched=100),
    Shape("2,500 kernels, all launched", lambda: kernels(4, 2500, 6), launched=2500),
    Shape("one block", lambda: kernels(40, 1, 50000)),
    Shape("one block, 16,000 live values", lambda: kernels(16000, 1, 18000)),
    Shape("10,000 branches", lambda: branches(40, 10000, 2)),
    Shape("3,000 branches, 2,500 live values", lambda: branches(2500, 3000, 12)),
    Shape("2,000 branches, 10,000 live values", lambda: branches(10000, 2000, 12)),
    Shape("3,100 loops, 200 live values", lambda: loops(200, 3100, 11)),
    Shape("5,000 divisions, 300 live values", lambda: divisions(300, 5000)),
    Shape("unrolled matrix product", lambda: unrolled_tiles(620)),
    Shape("unrolled loop over an array", lambda: unrolled_accesses(5000)),
    Shape("unrolled hash", lambda: unrolled_hash(10000)),
]


def cpu_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def print_costs(gpusim: str) -> None:
    print(f"\n{'CPU seconds to parse and lower':38}{'lines':>7}{'--no-db':>9}{'default':>9}")
    for shape in SHAPES:
        text = HEADER + shape.generate()
        launches = "".join(f"[launch k{i}]\ngrid = 1\nblock = 32\nargs = 0, 1\n" for i in range(shape.launched))
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "module.ptx").write_text(text)
            Path(scratch, "module.launch").write_text(launches)
            command = [gpusim, "--config=hopper", "--functional", f"{scratch}/module.ptx"]
            alone = statistics.median(cpu_seconds([*command, "--no-db"]) for _ in range(RUNS))
            recorded = measure(command).cpu_seconds
        print(f"{shape.title:38}{len(text.splitlines()):7}{alone:9.2f}{recorded:9.2f}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    print_costs(sys.argv[1])
