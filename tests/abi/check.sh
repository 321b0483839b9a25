#!/bin/sh
# Usage, from the repository's root: check.sh CUDA_INCLUDE COMPILER [FLAG...]
set -eu

toolkit=$1
shift
ours=gpumemtop/gpu/nvidia

fail() {
    echo "check-abi: $1" >&2
    exit 1
}

for library in nvml cuda cupti; do
    [ -r "$toolkit/$library.h" ] ||
        fail "no $library.h in '$toolkit'; set CUDA_INCLUDE, or see tests/abi/install-headers.sh"
    "$@" -fsyntax-only -Iinclude -isystem "$toolkit" "tests/abi/${library}_check.c"
    # cupti_abi.h also uses the names that cuda_abi.h declares.
    names='NV_[A-Z0-9_]+|CUDA_[A-Z0-9_]+|Nvml[A-Z]\w+|Cuda[A-Z]\w+'
    [ "$library" != cupti ] || names='CUPTI_[A-Z0-9_]+|Cupti[A-Z]\w+'
    grep -oE "\b($names)\b" "include/$ours/${library}_abi.h" |
        while read -r name; do
            case $name in *Tag) continue ;; esac
            grep -qw "$name" "tests/abi/${library}_check.c" || fail "${library}_check.c does not check $name"
        done
done

# The check must notice each of these mistakes, made in a copy of our header.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/$ours"
mistakes=0
while read -r library mistake; do
    cp "include/$ours"/*_abi.h "$scratch/$ours"
    sed "$mistake" "include/$ours/${library}_abi.h" >"$scratch/$ours/${library}_abi.h"
    if "$@" -fsyntax-only -I"$scratch" -isystem "$toolkit" "tests/abi/${library}_check.c" 2>/dev/null; then
        fail "this mistake in ${library}_abi.h went unnoticed: $mistake"
    fi
    mistakes=$((mistakes + 1))
done <<'EOF'
nvml s/GPU_IS_LOST = 15/GPU_IS_LOST = 14/
nvml s/0x02000028/2/
nvml s/total, reserved, free, used/total, free, reserved, used/
nvml s/ bus_id\[32\]/ bus_id[16]/
nvml s/uint32_t pid/uint64_t pid/
nvml s/nvmlInit_v2/nvmlInit_v9/
nvml s/nvmlDeviceGetMemoryInfo_v2/nvmlDeviceGetMemoryInfo/
nvml s/(NvmlDevice, unsigned \*, unsigned \*)/(NvmlDevice, unsigned *)/
nvml s/GetMPSCompute/GetMpsCompute/
cuda s/OUT_OF_MEMORY = 2/OUT_OF_MEMORY = 3/
cuda s/flags\[8\]/flags[4]/
cuda s/cuMemGetInfo_v2/cuMemGetInfo/
cuda s/(char \*, int, int)/(char *, size_t, int)/
cuda s/POOL_RESERVED_BYTES = 5/POOL_RESERVED_BYTES = 6/
cuda s/cuCtxPushCurrent_v2/cuCtxPushCurrent_v3/
cupti s/HAS_SUBSCRIBER = 39/HAS_SUBSCRIBER = 38/
cupti s/cuMemFree_v2, 245/cuMemFree_v2, 33/
cupti s/cuMemHostAlloc, 39, ALLOCATE_PINNED/cuMemHostAlloc, 39, MAP/
cupti s/size_t bytes, offset;/size_t bytes;/
cupti s/const char \*kernel_name;//
cupti s/(uint32_t, CuptiSubscriber, unsigned, uint32_t)/(CuptiSubscriber, unsigned, uint32_t)/
EOF

echo "check-abi: our declarations match $toolkit, and $mistakes planted mistakes were caught"
