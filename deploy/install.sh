#!/bin/sh
# Install or upgrade edge-gslsf as a service, from the checkout that holds this script.
# For 64-bit Raspberry Pi OS and Debian, 12 or later. Configuration, models and state are never touched.
set -eu
umask 022

name=edge-gslsf
deploy=$(dirname "$(readlink -f "$0")")
venv=/opt/$name
config=/etc/$name/$name.toml

refuse() {
    echo "error: $*" >&2
    exit 2
}

[ $# -eq 0 ] || refuse "this script takes no arguments; see docs/deploy.md"
[ "$(id -u)" -eq 0 ] || refuse "this needs root; run: sudo $0"
command -v dpkg >/dev/null || refuse "this needs Raspberry Pi OS or Debian"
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

echo "== The program, in $venv"
# Built from a copy, so that root leaves nothing in the checkout, and on the disk, as /tmp may be in memory.
TMPDIR=$(mktemp -d -p /var/tmp)
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT
trap 'exit 1' HUP INT TERM
mkdir "$TMPDIR/source"
(cd "$deploy/.." && cp -R pyproject.toml setup.py README.md LICENSE edge_gslsf kernels "$TMPDIR/source")
[ -x $venv/bin/pip ] || python3 -m venv $venv
$venv/bin/pip install --quiet --no-cache-dir "$TMPDIR/source[all]"
ln -sf $venv/bin/$name /usr/local/bin/$name

echo "== Compiling the kernels for this processor, and trying the whole path on simulated bearings"
runuser -u $name -- env -i HOME=/var/cache/$name $venv/bin/$name demo >"$TMPDIR/demo" 2>&1 ||
    refuse "the demo failed, so the service was not restarted: $(tail -n 3 "$TMPDIR/demo")"

echo "== The service"
install -D -m 644 "$deploy/$name.service" /etc/systemd/system/$name.service
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload
    systemctl try-restart $name
fi

cat <<DONE
Installed $($venv/bin/$name --version). To start monitoring, edit $config, then:
  sudo -u $name $name check $config
  sudo systemctl enable --now $name
DONE
