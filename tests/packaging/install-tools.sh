#!/bin/sh
# Installs what `make test-packaging` needs beyond `make deps`, on Debian 12, as root.
set -eu

if ! command -v micromamba >/dev/null; then
    echo "install-tools.sh: micromamba must be on PATH" >&2
    exit 1
fi

# Debian starts a service as it installs it, unless this file forbids that.
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
    trap 'rm -f $policy' EXIT
    printf '#!/bin/sh\nexit 101\n' >$policy
    chmod 755 $policy
fi

new_services=
for service in prometheus prometheus-node-exporter; do
    command -v $service >/dev/null || new_services="$new_services $service"
done

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    build-essential ca-certificates debhelper gcc-aarch64-linux-gnu git libc6-dev-arm64-cross lintian \
    mmdebstrap prometheus prometheus-node-exporter python3-yaml qemu-user systemd

for service in $new_services; do
    systemctl disable "$service"
done
