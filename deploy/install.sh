#!/bin/sh
# Install or upgrade edge-gslsf as a service, from the checkout that holds this script.
# For 64-bit Raspberry Pi OS and Debian, 12 or later. Configuration, models and state are kept.
# Each release is built and tried beside the one that runs, so an upgrade that fails changes nothing.
set -eu
umask 022

name=edge-gslsf
deploy=$(dirname "$(readlink -f "$0")")
program=/opt/$name
release=$program/release-$(date -u +%Y%m%dT%H%M%SZ)
config=/etc/$name/$name.toml

refuse() {
    echo "error: $*" >&2
    exit 2
}

[ $# -eq 0 ] || refuse "this script takes no arguments; see docs/deploy.md"
[ "$(id -u)" -eq 0 ] || refuse "this needs root; run: sudo $0"
command -v dpkg >/dev/null || refuse "this needs Raspberry Pi OS, Debian or Ubuntu"
# Not uname: a 32-bit Pi OS may run a 64-bit kernel.
case $(dpkg --print-architecture) in
arm64 | amd64) ;;
*) refuse "Numba needs a 64-bit system; install the 64-bit Raspberry Pi OS" ;;
esac
PATH=/usr/sbin:/usr/bin:/sbin:/bin
cd /

echo "== System packages"
missing=
for package in python3-venv python3-dev gcc libc6-dev libportaudio2 procps; do
    [ "$(dpkg-query -Wf '${db:Status-Status}' $package 2>/dev/null)" = installed ] || missing="$missing $package"
done
if [ -n "$missing" ]; then
    apt-get -qq update
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $missing >/dev/null
fi
python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    refuse "this needs Python 3.11 or later; upgrade to Debian 12 or its Raspberry Pi OS"

echo "== User and folders"
getent passwd $name >/dev/null ||
    useradd --system --user-group --home-dir /var/cache/$name --shell /usr/sbin/nologin $name
for group in audio spi gpio i2c; do
    if getent group $group >/dev/null; then usermod --append --groups $group $name; fi
done
install -d -o $name -g $name -m 750 /var/lib/$name
install -d -o $name -g $name /var/cache/$name
install -d -g $name -m 2750 /etc/$name
[ -e $config ] || install -m 640 -g $name "$deploy/$name.toml" $config

echo "== The program, in $release"
# Built from a copy, so that root leaves nothing in the checkout, and on the disk, as /tmp may be in memory.
TMPDIR=$(mktemp -d -p /var/tmp)
export TMPDIR
trap 'rm -rf "$TMPDIR" "$release"' EXIT
trap 'exit 1' HUP INT TERM
mkdir "$TMPDIR/source"
(cd "$deploy/.." && cp -R pyproject.toml setup.py README.md LICENSE edge_gslsf kernels "$TMPDIR/source")
python3 -m venv "$release"
"$release/bin/pip" install --quiet --no-cache-dir "$TMPDIR/source[all]"
"$release/bin/python" -I -c 'from edge_gslsf_kernels import lbfgs; assert lbfgs.__file__.endswith(".so")' 2>/dev/null ||
    refuse "the optimiser could not be compiled; check that gcc and python3-dev work, then run this again"

echo "== Compiling the kernels for this processor, and trying the whole path on simulated bearings"
runuser -u $name -- env -i HOME=/var/cache/$name "$release/bin/$name" demo >"$TMPDIR/demo" 2>&1 ||
    refuse "the demo failed, so nothing was replaced: $(tail -n 3 "$TMPDIR/demo")"

echo "== The services"
running=
if [ -d /run/systemd/system ]; then
    for unit in $name $name-serve; do
        if systemctl is-active --quiet "$unit"; then running="$running $unit"; fi
    done
fi
# From here on the new release stays, and a lost terminal must not leave the services stopped.
trap '' HUP INT TERM
trap 'rm -rf "$TMPDIR"' EXIT
# shellcheck disable=SC2086
[ -z "$running" ] || systemctl stop $running
# Without the last two, bin/python would be the system's Python, which lacks the program.
for part in bin lib pyvenv.cfg; do
    [ ! -e $program/$part ] || mv -T $program/$part "$program/before-${release##*/}-$part"
    ln -sfT "$release/$part" $program/$part
done
ln -sf $program/bin/$name /usr/local/bin/$name
# A command that was run as root may have left files that the service cannot write.
chown -R $name:$name /var/lib/$name
install -D -m 644 -t /etc/systemd/system "$deploy/$name.service" "$deploy/$name-serve.service"
install -D -m 644 "$deploy/$name.tmpfiles" /etc/tmpfiles.d/$name.conf
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload
    systemd-tmpfiles --create $name.conf || echo "warning: restart this computer before using an MCC 172" >&2
    # shellcheck disable=SC2086
    [ -z "$running" ] || systemctl start $running ||
        refuse "the new release is installed but did not start; see: journalctl -u $name"
fi

# Only now, as it takes a while: the older release, and the kernels that were compiled for it.
find $program -mindepth 1 -maxdepth 1 ! -path "$release" ! -name bin ! -name lib ! -name pyvenv.cfg -exec rm -rf {} +
find /var/cache/$name -type f -name '*.nb[ic]' ! -newer "$release/pyvenv.cfg" -delete

echo "Installed $($program/bin/$name --version).${running:+ Restarted:$running.}"
[ -n "$running" ] || cat <<DONE
To start monitoring, edit $config, then:
  sudo -u $name $name check $config
  sudo systemctl enable --now $name $name-serve
DONE
