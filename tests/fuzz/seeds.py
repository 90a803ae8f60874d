"""Writes each fuzz target's first inputs and its dictionary: seeds.py FOLDER gives FOLDER/TARGET/ and TARGET.dict."""

import json
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/differential"))

import async_cases  # noqa: E402
import case  # noqa: E402
import generate  # noqa: E402
import matrix_probes  # noqa: E402

MOST_BYTES = 6000
HEADER = ".version 8.7\n.target sm_90a\n.address_size 64\n"
# As in targets.c, whose kernels the launch files must name.
LAUNCHES = "apps/vector_add apps/cluster_dsmem speed/saxpy multi-gpu/all_to_all multi-gpu/halo_exchange"
LAUNCHES += " multi-gpu/ring_all_reduce multi-gpu/switch_all_reduce"
IMAGE_FORMS = """tex.1d.v4.u32.s32 {r0, r1, r2, r3}, [t, {x}]
tex.2d.v2.f16x2.f32 {r0, r1}|p, [t, {x, y}], {1, 2}
tex.grad.3d.v4.f32.f32 {r0, r1, r2, r3}, [t, {x, y, z, z}], {x, y, z, z}, {z, y, x, x}
tex.level.acube.v4.f32.f32 {r0, r1, r2, r3}, [t, {1, x, y, z}], z
tex.a2d.v4.f32.f32 {r0, r1, r2, r3}, [t, {z, x, y, y}]
tld4.g.2d.v4.f32.f32 {r0, r1, r2, r3}, [t, {x, y}]
txq.level.width.b32 r0, [t], x
suld.b.2d.v2.b32.clamp {r0, r1}, [s, {8, y}]
sust.b.3d.b8.zero [s, {x, y, z, z}], {x}
sured.b.add.1d.u32.trap [s, {4}], x
suq.height.b32 r0, [s]"""


def with_shape(kernel: str, directives: str) -> str:
    return kernel.replace(")\n{", f")\n{directives}\n{{", 1)


def form_kernels() -> Iterator[str]:
    """Each of the differential tests' forms that gives some opcode a modifier that it has not yet had."""
    seen: set[tuple[str, str]] = set()
    for form in (form for family, _ in generate.families().values() for form in family):
        mnemonics = [mnemonic.split(".") for mnemonic in re.findall(r"\b[a-z]\w+\.[\w.:]+", form.text)]
        pairs = {(words[0], word) for words in mnemonics for word in words[1:]}
        if pairs <= seen:
            continue
        seen |= pairs
        block = re.sub(r"(%operands|%results)\+(\d+)", lambda m: f"{m[1]}+{int(m[2]) % 4000}", case.render(form, 0)[0])
        block = re.sub(r"//.*", "", block)
        yield f"{HEADER}.shared .align 32 .b8 slots[2048];\n{form.declarations}\n{case.PROLOGUE}{block}}}\n"


def matrix_kernels() -> Iterator[str]:
    for family in matrix_probes.FAMILIES.values():
        for probe in list(family())[::8]:
            kernel = with_shape(probe.kernel("probe"), f".reqntid {probe.threads}")
            yield matrix_probes.MODULE_HEADER + re.sub(r"%seed, %trial.*\n.*", "%seed, 0, 0, %tx; mov.u32 %regime, 0;", kernel)


def async_kernels() -> Iterator[str]:
    a = async_cases
    header = f"{HEADER}.shared .align 1024 .b8 tile[4096];\n.shared .b64 barriers[2];\n.const .b8 constant_map[128];\n"
    for family in (a.copies, a.mbarriers, a.clusters, a.bulk, a.peers, a.tensors):
        for kernel in list(family())[::2]:
            blocks = 1 if kernel.cluster == "1" else 2
            yield header + with_shape(a.kernel_text(kernel), f".reqntid {a.THREADS}\n.reqnctapercluster {blocks}")


def image_kernels() -> Iterator[str]:
    for form in IMAGE_FORMS.splitlines():
        yield f"""{HEADER}.entry fetch(.param .u64 texture, .param .u64 surface, .param .u64 operands) {{
.reg .b32 x, y, z, r<4>; .reg .b64 t, s, a; .reg .pred p;
ld.param.u64 t, [texture];\nld.param.u64 s, [surface];\nld.param.u64 a, [operands];
mov.u32 r0, %tid.x;\nmad.wide.u32 a, r0, 16, a;\nld.global.v4.b32 {{x, y, z, r1}}, [a];
st.global.b32 [t+32], r1;\n{form};\nst.global.v2.b32 [a], {{r0, r1}};\n}}\n"""


def ptx_seeds() -> Iterator[bytes]:
    folders = ("tests/fuzz", "tests/report", "workloads/apps", "workloads/more", "workloads/multi-gpu", "workloads/speed")
    files = (path.read_text() for folder in folders for path in sorted((ROOT / folder).glob("*.ptx")))
    for family in (files, form_kernels(), matrix_kernels(), async_kernels(), image_kernels()):
        for text in family:
            bare = re.sub(r"^\s+", "", re.sub(r"//.*", "", text), flags=re.MULTILINE)
            if len(bare) <= MOST_BYTES:
                yield bare.encode()


def launch_seeds() -> Iterator[bytes]:
    yield (ROOT / "tests/fuzz/every_key.launch").read_bytes()
    objects = (ROOT / "tests/fuzz/objects.launch").read_text().split("\n", 1)[1]
    yield f"{objects}[launch everything]\ngrid = 1\nblock = 8\nargs = data, 1, texture, surface, tiles\n".encode()
    yield b"--argx=f32:64:random:0:1\n1.5\n0\ny=u8:512:iota:0:1\n{x+16, {s8 1}" + b", u64 0" * 14 + b"}"
    for name in LAUNCHES.split():
        text = re.sub(r"\s*#.*", "", (ROOT / f"workloads/{name}.launch").read_text())
        text = re.sub(r"grid = .*", "grid = 2", re.sub(r"block = .*", "block = 32", text))
        yield re.sub(r"\b\d{4,}\b", lambda m: str(min(int(m[0]), 1024)), text).encode()


def fatbin(text: bytes, packing: str) -> bytes:
    """With the layout of sim/program/fatbin.c. The compressed forms hold the text as one run of literals."""
    size, name = len(text), b"kernel.cu".ljust(16, b"\0")
    flags, payload = {
        "plain": (0, text),
        "lz4": (0x2000, b"\xf0" + b"\xff" * ((size - 15) // 255) + bytes([(size - 15) % 255]) + text),
        "zstd": (0x8000, struct.pack("<IBI", 0xFD2FB528, 0xA0, size) + struct.pack("<I", size << 3 | 1)[:3] + text),
    }[packing]
    padded = payload + bytes(8 - len(payload) % 8)
    entries = struct.pack("<HHIQ6I3Q", 2, 0x101, 64, 0, 0, 0, 0, 80, 0, 0, 0, 0, 0)
    entries += struct.pack("<HHIQ6I3Q", 1, 0x101, 80, len(padded), len(payload), 0, 0, 90, 64, 9, flags, 0, size)
    entries += name + padded
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def elf(fatbins: bytes) -> bytes:
    names = b"\0.nv_fatbin\0libcudart.so\0".ljust(32, b"\0")
    symbols = bytes(24) + struct.pack("<I20x", 12)
    sections = [(0, 0, b""), (0, 3, names), (1, 1, fatbins), (0, 6, struct.pack("<4Q", 1, 12, 15, 0)), (0, 11, symbols)]
    table, contents = b"", b""
    for name, kind, data in sections:
        table += struct.pack("<II4QII2Q", name, kind, 0, 0, 64 + len(contents), len(data), 1, 0, 8, 0)
        contents += data
    header = struct.pack("<HHI3QI6H", 1, 62, 1, 0, 0, 64 + len(contents), 0, 64, 0, 0, 64, len(sections), 1)
    return b"\x7fELF\2\1\1".ljust(16, b"\0") + header + contents + table


def fatbin_seeds() -> Iterator[bytes]:
    callee = f'{HEADER}.file 1 "a.cu"\n.weak .global .u32 g = 1;\n.global .u32 own;\n.weak .func f() {{\n.loc 1 2 3\nret; }}\n'
    caller = f"{HEADER}.extern .global .u32 g;\n.global .u32 own;\n.extern .func f();\n.weak .entry k() {{ call f; }}\n"
    for packing in ("plain", "lz4", "zstd"):
        yield fatbin(f"{callee}.weak .entry k() {{ call f; }}".encode(), packing)
        yield fatbin(f"{callee}.weak .entry k() {{ call f; }}".encode(), packing) + b"\0"
        both = elf(fatbin(caller.encode(), packing) + fatbin(callee.encode(), "plain"))
        yield both
        yield b"!<arch>\n" + f"{'a.o/':16}{0:<12}{0:<6}{0:<6}{644:<8}{len(both):<10}`\n".encode() + both
    yield fatbin((ROOT / "tests/fuzz/kernels.ptx").read_bytes(), "plain")


def npy(dtype: str, shape: str, data: bytes, version: int = 1) -> bytes:
    header = f"{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}), }}\n".encode()
    return b"\x93NUMPY" + bytes([version, 0]) + len(header).to_bytes(2 if version == 1 else 4, "little") + header + data


def npy_seeds() -> Iterator[bytes]:
    yield npy("<f4", "4,", struct.pack("<4f", 1, -2, 0.5, float("nan")))
    yield npy("|u1", "2, 3", bytes(range(6)), version=2)
    yield npy("<i8", "", bytes(8), version=3)
    yield npy("<V2", "1, 1, 2", bytes(4))


def record_seeds() -> Iterator[bytes]:
    """Each is cut down, and also padded to a length at which the target goes through all of `gpusim validate`."""
    record = json.loads((ROOT / "tests/hardware/h200/vector_add.hw.json").read_text())
    record["outputs"]["c"]["samples"] = [1, -0.5, "nan", 2] * 16
    record["metrics"] = dict(list(record["metrics"].items())[::4])
    listed = {key: record[key] for key in ("device", "outputs", "unchanged")}
    listed["launches"] = [{key: record[key] for key in ("cycles", "metrics")}]
    for form in (record, listed, {"device": "T4", "outputs": {}}):
        text = json.dumps(form, separators=(",\n", ":")).replace(",\n", ",", 64).encode()
        yield from (text + b" " * (-len(text) % 16 + extra) for extra in (0, 1))


def dictionary(texts: list[bytes]) -> str:
    words = {word for text in texts for word in re.findall(rb"[.%]?[A-Za-z_][\w:]{1,30}", text)}
    plain = sorted(word.decode() for word in words if not re.search(rb"^[^.].*\d$", word))
    return "".join(f'"{word}"\n' for word in [*plain, "$(d+1)", "0..7", "1e308", "-1", "nan", "null", "[]", "{}"])


def strings_in(folder: str) -> list[bytes]:
    """The words that a folder's code knows."""
    code = b"".join(path.read_bytes() for path in sorted((ROOT / folder).glob("*")) if path.is_file())
    return re.findall(rb'"([\w:. |]+)"', code)


def main(folder: Path) -> None:
    targets = {
        "ptx": (ptx_seeds(), [b"." + word for word in strings_in("isa/ptx") + strings_in("isa/lower/select")]),
        "launch": (launch_seeds(), strings_in("sim/workload")),
        "fatbin": (fatbin_seeds(), [b"__nv_relfatbin .common .visible .alias .section"]),
        "npy": (npy_seeds(), [b"True"]),
        "record": (record_seeds(), strings_in("sim/hardware")),
    }
    for target, (generated, words) in targets.items():
        seeds = list(generated)
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            (folder / target / f"{number:04}").write_bytes(seed)
        (folder / f"{target}.dict").write_text(dictionary(seeds + words))
    (folder / "numbers.npy").write_bytes(next(npy_seeds()))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
