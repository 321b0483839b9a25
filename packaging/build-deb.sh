#!/bin/bash
# build-deb.sh VERSION BUILD: makes the Debian package in BUILD. Run by `make deb`.
# It builds in a copy of the sources, because dpkg-buildpackage needs debian/ at the top of the tree and
# writes its results to the folder above.
set -euo pipefail

version=$1
build=$2
tree=$build/deb/gpumemtop-$version

if ! command -v dh >/dev/null; then
    echo "make deb: needs the packages build-essential and debhelper" >&2
    exit 1
fi

rm -rf "$build/deb"
mkdir -p "$tree"
cp -r Makefile README.md docs include man packaging src packaging/debian "$tree"
cp packaging/fleet/gpumemtop.service "$tree/debian"
cat >"$tree/debian/changelog" <<END
gpumemtop ($version) unstable; urgency=medium

  * Package gpumemtop $version.

 -- $(sed -n 's/^Maintainer: //p' packaging/debian/control)  $(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END

# Drop MAKEFLAGS, so that the calling make's variables, especially BUILD, do not apply to the copy.
(cd "$tree" && env -u MAKEFLAGS dpkg-buildpackage --build=binary --no-sign)
cp "$build"/deb/gpumemtop_*.deb "$build"
echo "$build/gpumemtop_${version}_$(dpkg --print-architecture).deb"
