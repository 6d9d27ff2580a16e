#!/usr/bin/env python3
"""Copies an x86-64 Linux program so that the copy sees a CPU without AVX-512, to time it on AVX2.

    without_avx512.py target/debug/errand target/errand-avx2

Programs ask with `xgetbv` which registers they may use. In the copy, each such question is replaced
by the answer "SSE and AVX only". It needs `objdump`.
"""

import re
import shutil
import subprocess
import sys

XGETBV, MOV_AL_7 = b"\x0f\x01\xd0", b"\xb0\x07\x90"

source, copy = sys.argv[1:]
shutil.copy(source, copy)
sections = subprocess.check_output(["objdump", "-h", source], text=True)
address, offset = (int(n, 16) for n in re.findall(r" \.text +\w+ +(\w+) +\w+ +(\w+)", sections)[0])
listing = subprocess.Popen(
    ["objdump", "-d", "-j", ".text", "--no-show-raw-insn", source], stdout=subprocess.PIPE
)
assert listing.stdout
places = [int(line.split(b":")[0], 16) - address + offset for line in listing.stdout if b"\txgetbv" in line]
if not places:
    sys.exit(f"{source} has no xgetbv")
with open(copy, "r+b") as file:
    for place in places:
        file.seek(place)
        assert file.read(3) == XGETBV
        file.seek(place)
        file.write(MOV_AL_7)
