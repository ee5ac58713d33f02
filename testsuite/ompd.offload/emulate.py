# Builds a program's target regions and libgomp's real runtime for a device into
# a library that gpu.c runs.  Only the inline assembly is replaced.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import re
import shutil
from pathlib import Path

import rig

MACROS = {
    "nvptx": ["-D__nvptx__", "-D__nvptx_softstack__", "-D__nvptx_unisimt__"],
    "gcn": ["-D__AMDGCN__", "-D__lds="],
}
_FILES = """alloc atomic bar barrier critical env error icv icv-device iter lock loop
    accel ordered parallel priority_queue proc ptrlock single target task team
    teams work"""

_ASM = r'asm\s*(?:volatile)?\s*\("'
_REGISTERS = {"tid.y": "index", "ctaid.x": "block", "nctaid.x": "blocks"}
# As in a real kernel, the pointer is not at the start of shared memory.
_THRS, _TEAM_NUM = 264, 272
_REPLACEMENTS = [
    (_ASM + r'mov.u32 %0, %%ntid.y;" : "=r" ?\((\w+)\)\)', r"\1 = GPU_WARPS"),
    (_ASM + r'mov.u32 %0, nvptx_thrs;" : "=r" ?\((\w+)\)\)', rf"\1 = {_THRS}"),
    (
        _ASM + r'mov.u32 %0, %%(.*);" : "=r" ?\((\w+)\)\)',
        lambda match: f"{match[2]} = gpu_self.{_REGISTERS[match[1]]}",
    ),
    (
        _ASM + r'bar.sync (\d), %0;" : : "r" (\(.*?\))(?: : "memory")?\);',
        r"gpu_barrier (\1, \2 / 32);",
    ),
    (_ASM + r"(bar.sync 0;|s_barrier).*\);", "gpu_barrier (0, 0);"),
    (_ASM + r"bar.arrive.*\);", "gpu_barrier (0, 0);"),
    (_ASM + r'(exit;"|s_dcache_wb[^;]*)\);', "gpu_exit ();"),
    (_ASM + r"ld.cg.s32.*\);", "r = 0;"),
    (_ASM + r"s_sleep.*\);", ";"),
    (r".*__attribute__ ?\(\(shared.*", ""),
    (r"\bnvptx_thrs\b", f"(*(struct gomp_thread **) (gpu_self.shared + {_THRS}))"),
    (r"\b__gomp_team_num\b", f"(*(int *) (gpu_self.shared + {_TEAM_NUM}))"),
    (r"__lds \*\)(\w+)", r"*) (gpu_self.shared + \1)"),
    (
        _ASM + r"ds_add_rtn_u64[^;]*;",
        "result = __atomic_fetch_add ((void **) (gpu_self.shared + TEAM_ARENA_FREE),"
        " size, __ATOMIC_RELAXED);",
    ),
    (
        r'register void \*\*kernargs asm\("s8"\);',
        "void *kernargs[5] = { gpu_self.arguments };"
        " kernargs[4] = malloc (TEAM_ARENA_SIZE * gpu_self.blocks);",
    ),
    (r"__builtin_gcn_dim_pos ?\(0\)", "gpu_self.block"),
    (r"__builtin_gcn_dim_pos ?\(1\)", "gpu_self.index"),
    (r"__builtin_gcn_dim_size ?\(0\)", "gpu_self.blocks"),
    (r"__builtin_gcn_dim_size ?\(1\)", "GPU_WARPS"),
]


def include_flags(kind, source):
    """Return what compiles the libgomp in SOURCE for a device, on the host."""
    paths = rig.TOP / "nvptx", source / "config" / kind, source / "config/accel", source
    return [
        *MACROS[kind],
        f"-DGOMPD_GCC_MAJOR={rig.GCC_MAJOR}",
        *(
            f"-I{path}"
            for path in (*paths, source / "ompd/runtime", rig.LIBGOMP / "../include")
        ),
        *("-idirafter", rig.BUILD / "runtime/obj"),
    ]


def _runtime(kind):
    """Compile the runtime for KIND, and return its objects."""
    directory = Path(kind).resolve()
    source = directory / "source"
    if not source.exists():
        shutil.copytree(rig.LIBGOMP, source, ignore=lambda *_: ["testsuite", "python"])
        own = (
            "libgomp.h",
            "team.c",
            "ompd/runtime/accel.c",
            "ompd/ompd-support.h",
            f"config/{kind}/*.[ch]",
        )
        for path in (path for pattern in own for path in source.glob(pattern)):
            text = path.read_text()
            for pattern, replacement in _REPLACEMENTS:
                text = re.sub(pattern, replacement, text)
            path.write_text(text)
        for name in _FILES.split():
            (directory / f"{name}.c").write_text(f"#include <{name}.c>\n")
        headers = "-include", rig.HERE / "image.h", "-include", "unistd.h"
        flags = "-c", "-fPIC", "-w", *headers
        files = *directory.glob("*.c"), rig.HERE / "gpu.c"
        rig.run(*rig.CC, "-g", *flags, *include_flags(kind, source), *files, cwd=kind)
    return sorted(directory.glob("*.o"))


def program(kind, name, source, *host_sources, flags=()):
    """Build SOURCE for the host and for a device of KIND; return the program."""
    Path("exports").write_text("{ global: gpu_*; gompd_device_layout; local: *; };")
    library = Path(f"lib{name}.so").resolve()
    rig.run(
        *rig.CC, "-g", "-fPIC", "-Dmain=unused", *rig.OPENMP, "-c", source, "-o", "k.o"
    )
    linking = "-shared", "-foffload=disable", "-Wl,--version-script,exports"
    # -fopenmp would add these marks of the tables, and the host's libgomp too.
    begin, end = (
        rig.run(*rig.CC, f"-print-file-name=crtoffload{side}.o").strip()
        for side in ("begin", "end")
    )
    rig.run(*rig.CC, *linking, begin, "k.o", *_runtime(kind), end, "-o", library)
    # The files that the tests have no use for are left out.
    own = "-DEMULATED", library, "-Wl,--allow-shlib-undefined,-z,lazy"
    return rig.program(name, source, *host_sources, flags=[*own, *flags])
