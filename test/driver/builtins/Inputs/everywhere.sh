#!/bin/sh
# everywhere.sh FILE.spv ARGUMENT...: prints what `krn run` does, and fails unless that is the same at other widths.
set -e
krn run "$@" > "$1.out"
for width in 1 4 64; do
  KRN_CPU_WIDTH=$width krn run "$@" | diff "$1.out" -
done
if command -v ptxas > /dev/null; then
  krn-driver-dump --ptx "$1" > "$1.ptx"
  ptxas -arch=sm_90 "$1.ptx" -o "$1.cubin"
fi
cat "$1.out"
