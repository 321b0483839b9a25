#!/bin/bash
# build.sh VERSION BUILD: makes the tarball in BUILD. Run by `make dist`, on Debian 12.
#
# The program is compiled and linked against conda-forge's copy of glibc 2.28, with Debian's static
# ncurses, libproc2, jansson, zstd and zlib. These were built for a newer glibc, but the only newer symbol that
# they need is stat(), which glibc 2.28 provides in libc_nonshared.a. Debian's ncurses also works on other
# systems, because it searches the terminfo folders of Debian, Ubuntu and RHEL.
set -euo pipefail

version=$1
build=$2
work=$build/dist
machine=$(uname -m)
name=gpumemtop-$version-linux-$machine
stage=$work/$name
doc=$stage/share/doc/gpumemtop
sysroot=$work/glibc/$machine-conda-linux-gnu/sysroot
archives=/usr/lib/$machine-linux-gnu

fail() {
    echo "make dist: $1; see docs/install.md" >&2
    exit 1
}

check_system() {
    # shellcheck disable=SC1091 # The system's file.
    [[ $(. /etc/os-release && echo "$ID ${VERSION_ID-}") == "debian 12" ]] ||
        fail "needs Debian 12, whose static libraries can be linked against glibc 2.28"
    command -v micromamba >/dev/null || fail "needs micromamba, to fetch glibc 2.28"
}

fetch_glibc() {
    [[ -d $sysroot ]] ||
        micromamba create --quiet --yes --prefix "$work/glibc" --override-channels --channel conda-forge \
            "sysroot_linux-${machine/x86_64/64}=2.28"
}

# /usr/include is searched last, so glibc's headers come from the 2.28 copy, and only the five libraries'
# headers come from the system.
install_program() {
    local compiler="$CC --sysroot=$sysroot -B$sysroot/usr/lib64 -idirafter /usr/include"
    local shim=$work/packaging/dist/no_systemd.o
    local permissive=("$archives"/lib{ncursesw,tinfo,jansson,zstd,z}.a)
    local make=(make BUILD="$work" CC="$compiler" LIBRARY_LIBS="$archives/libproc2.a $shim ${permissive[*]}")

    "${make[@]}" "$shim"
    "${make[@]}" install DESTDIR= PREFIX="$stage"
    strip "$stage/bin/gpumemtop"

    # The LGPL requires that users can relink with their own libproc2, so ship the rest as one object file.
    mkdir -p "$doc"
    "${make[@]}" "$work/libgpumemtop.a"
    ld -r --strip-debug -o "$doc/gpumemtop.o" "$work/src/app/main.o" "$shim" \
        --whole-archive "$work/libgpumemtop.a" --no-whole-archive "${permissive[@]}"
}

source_package() {
    # shellcheck disable=SC2016 # dpkg-query's own syntax.
    dpkg-query --show --showformat='${source:Package} ${source:Version}' "$1:$(dpkg --print-architecture)"
}

install_documents() {
    sed -e "s/@NCURSES@/$(source_package libncurses-dev)/" \
        -e "s/@JANSSON@/$(source_package libjansson-dev)/" \
        -e "s/@ZSTD@/$(source_package libzstd-dev)/" \
        -e "s/@ZLIB@/$(source_package zlib1g-dev)/" \
        -e "s/@PROCPS@/$(source_package libproc2-dev)/" packaging/dist/NOTICES.in >"$doc/NOTICES"
    install -D /usr/share/doc/libncurses-dev/copyright "$doc/licenses/ncurses"
    install -D /usr/share/doc/libjansson-dev/copyright "$doc/licenses/jansson"
    install -D /usr/share/doc/libzstd-dev/copyright "$doc/licenses/zstd"
    install -D /usr/share/doc/zlib1g-dev/copyright "$doc/licenses/zlib"
    install -D /usr/share/doc/libproc2-dev/copyright "$doc/licenses/procps"
    install -D /usr/share/common-licenses/LGPL-2.1 "$doc/licenses/LGPL-2.1"
    cp -r docs/fleet.md packaging/fleet "$doc"
    find "$doc" -type f -exec chmod 644 {} +
}

check_system
fetch_glibc
rm -rf "$stage"
install_program
install_documents
tar --create --gzip --file "$build/$name.tar.gz" --directory "$work" --sort=name --owner=0 --group=0 \
    --numeric-owner --mode=go=rX --mtime="@${SOURCE_DATE_EPOCH:-$(date +%s)}" "$name"
echo "$build/$name.tar.gz"
