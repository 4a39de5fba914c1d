#!/usr/bin/env python3
"""Remakes triton-matmul.ptx. Needs the triton package (3.9 made the committed file) and no GPU."""

import os
import re
from pathlib import Path

# The test reads the PTX, so keep this machine's paths out of it.
os.environ["TRITON_DISABLE_LINE_INFO"] = "1"

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def matmul(a, b, c, n, k, TILE: tl.constexpr):
    """c = a * b for row-major matrices whose sizes are multiples of TILE; a block makes a tile."""
    span = tl.arange(0, TILE)
    rows = tl.program_id(0) * TILE + span[:, None]
    columns = tl.program_id(1) * TILE + span[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, TILE):
        left = tl.load(a + rows * k + (start + span[None, :]))
        right = tl.load(b + (start + span[:, None]) * n + columns)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total)


types = {"a": "*fp16", "b": "*fp16", "c": "*fp32", "n": "i32", "k": "i32", "TILE": "constexpr"}
aligned = {(index,): [["tt.divisibility", 16]] for index in range(5)}
kernel = triton.compile(
    ASTSource(matmul, types, constexprs={"TILE": 64}, attrs=aligned),
    target=GPUTarget("cuda", 90, 32),
    options={"num_warps": 4, "num_stages": 4},
)
facts = kernel.metadata
assert facts.global_scratch_size == 0 and facts.profile_scratch_size == 0
ptx = re.sub(r"^\s*\.(file|loc)\s.*\n", "", kernel.asm["ptx"], flags=re.MULTILINE)
Path(__file__).with_suffix(".ptx").write_text(
    f"// Made by triton-matmul.py with Triton {triton.__version__}.\n"
    f"// Dynamic shared memory: {facts.shared} bytes\n{ptx}"
)
