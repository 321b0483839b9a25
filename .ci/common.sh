# What .ci/run and .ci/check-all share. They source it from the repository's root.
# shellcheck shell=bash

MAKEFLAGS="--silent --jobs=$(nproc)"
export MAKEFLAGS
# Most end-to-end tests need namespaces, and some need other users. Here they may not be skipped.
export REQUIRE_NAMESPACES=1

step() {
    printf '\n== %s (at %d s)\n' "$1" "$SECONDS"
}

install_packages() {
    apt-get update --quiet=2
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet=2 --no-install-recommends "$@" >/dev/null
}

install_cuda_headers() {
    step "The CUDA Toolkit's headers"
    CUDA_INCLUDE=$(tests/abi/install-headers.sh "$PWD/build/cuda-headers")
    export CUDA_INCLUDE
}

test_with_sanitizers() {
    step "Tests under -fsanitize=$1"
    make test BUILD="build/${1%,*}" CFLAGS="-O1 -g -fsanitize=$1 -fno-sanitize-recover=all"
}
