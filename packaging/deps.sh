#!/bin/sh
# Installs what is missing to build, run and test gpumemtop. Run by `make deps`.
# It checks for the tools themselves, not for their packages, so it accepts those of a conda environment too.
set -eu

missing=

# need PACKAGES COMMAND...: if COMMAND fails, adds the Debian PACKAGES to the list of missing ones.
need() {
    packages=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $packages"
}

can_compile() {
    # shellcheck disable=SC2086 # CC may hold options.
    echo '#include <stdio.h>' | $CC -fsyntax-only -x c -
}

give_up() {
    cat >&2 <<END
make deps: $1.
These packages are missing. Their Debian names:$missing
There are two ways to install without these packages or root (see docs/install.md):
  the tarball  build it on Debian 12 with \`make dist\`, then unpack and run it here
  conda        conda env create -f packaging/environment.yml && conda activate gpumemtop && make
END
    exit 1
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

need "gcc libc6-dev" can_compile
need pkg-config command -v "$PKG_CONFIG"
need libncurses-dev "$PKG_CONFIG" --exists ncursesw
need libproc2-dev "$PKG_CONFIG" --exists libproc2
need libjansson-dev "$PKG_CONFIG" --exists jansson
need libzstd-dev "$PKG_CONFIG" --exists libzstd
need zlib1g-dev "$PKG_CONFIG" --exists zlib
need binutils command -v addr2line
need libcmocka-dev "$PKG_CONFIG" --exists cmocka
need python3-pytest "$PYTHON" -c 'import pytest'
need python3-pytest-xdist "$PYTHON" -c 'import xdist'
need tmux command -v tmux
need xz-utils command -v xz
need zstd command -v zstd
need jq command -v jq
need util-linux command -v unshare
need procps command -v ps
need zsh command -v zsh
need openssh-client command -v ssh

if [ -z "$missing" ]; then
    echo "make deps: nothing is missing."
    exit 0
fi

command -v apt-get >/dev/null || give_up "this system has no apt-get"
[ "$(id -u)" -eq 0 ] || command -v sudo >/dev/null || give_up "you are not root, and there is no sudo"

echo "make deps: installing$missing"
as_root true || give_up "sudo refused"
# The update fails if even one third-party source is unreachable, so ignore that. The simulated install
# below shows whether our packages are available.
as_root apt-get update || true
# shellcheck disable=SC2086 # One word per package.
apt-get install --simulate $missing >/dev/null ||
    give_up "this system lacks the packages (Debian 12 and Ubuntu 24.04 have them)"
# shellcheck disable=SC2086
as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $missing
