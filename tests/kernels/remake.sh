#!/bin/sh
# Remakes the committed PTX, cubins and fatbins from the sources here. Needs nvcc 13 and no GPU.
#
#   [NVCC=/path/to/nvcc] tests/kernels/remake.sh [NAME.cu ...]
#
# A source asks for other flags than -arch=compute_75 with a line "// nvcc: FLAGS".
set -eu
cd "$(dirname "$0")"
nvcc=${NVCC:-nvcc}
[ $# -gt 0 ] || set -- *.cu

for source; do
  source=${source##*/}
  ptx=${source%.cu}.ptx
  flags=$(sed -n 's|^// nvcc: ||p' "$source")
  # shellcheck disable=SC2086 # The flags are separate words.
  "$nvcc" -ptx ${flags:--arch=compute_75} "$source" -o - |
    sed -E 's|^([[:space:]]*\.file[[:space:]]+[0-9]+ ")[^"]*/|\1|' >"$ptx.new"
  test -s "$ptx.new"
  mv "$ptx.new" "$ptx"

  if [ "$source" = tiny.cu ]; then
    "$nvcc" -cubin -arch=sm_90 tiny.cu -o tiny-sm_90.cubin
    "$nvcc" -cubin -arch=sm_120 tiny.cu -o tiny-sm_120.cubin
    "$nvcc" -fatbin -gencode arch=compute_90,code=sm_90 -gencode arch=compute_75,code=compute_75 \
      tiny.cu -o tiny-sm_90-and-ptx.fatbin
    "$nvcc" -fatbin -gencode arch=compute_100,code=sm_100 -gencode arch=compute_120,code=sm_120 \
      tiny.cu -o tiny-sm_100-sm_120.fatbin
  fi
done
