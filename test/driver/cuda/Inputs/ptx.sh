#!/bin/sh
# ptx.sh FILE.spv KERNEL
set -e
krn-driver-dump --ptx "$1" "$2" >"$1.$2.ptx"
if command -v ptxas >/dev/null; then ptxas -arch=sm_90 "$1.$2.ptx" -o "$1.$2.cubin"; fi
cat "$1.$2.ptx"
