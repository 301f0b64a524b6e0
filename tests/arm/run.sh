#!/bin/sh
# Check the kernels on an emulated Raspberry Pi. Usage: tests/arm/run.sh [PYTHON with the project installed]
set -eu
python=${1:-python3}
work=${ARM_DIR:-build/arm}
cpu=${ARM_CPU:-cortex-a72}  # a Pi 4; a Pi 5 is cortex-a76
mkdir -p "$work"
work=$(realpath "$work")
cd "$(dirname "$0")/../.."

if ! command -v qemu-aarch64-static >/dev/null || ! command -v mmdebstrap >/dev/null; then
    [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
    $sudo apt-get update
    $sudo apt-get install -y --no-install-recommends qemu-user-static mmdebstrap
fi

# Debian's arm64 Python, from the mirrors that this machine uses.
if [ ! -d "$work/root" ]; then
    rm -rf "$work/draft"
    # shellcheck source=/dev/null
    suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
    mirrors=/etc/apt/sources.list.d/debian.sources
    [ -f $mirrors ] || mirrors=/etc/apt/sources.list
    mmdebstrap --variant=extract --arch=arm64 --skip=check/qemu --include=python3,libstdc++6 \
        "$suite" "$work/draft" $mirrors
    mv "$work/draft" "$work/root"
fi
version=$(readlink "$work/root/usr/bin/python3" | sed s/python//)

# The same releases as on this machine, so that only the processor differs.
packages=$("$python" -m pip list --format=freeze | grep -iE '^(numpy|numba|llvmlite|msgspec)==')
if [ "$packages" != "$(cat "$work/site/packages.txt" 2>/dev/null)" ]; then
    rm -rf "$work/site"
    # shellcheck disable=SC2086
    "$python" -m pip install --quiet --no-deps --target "$work/site" --only-binary=:all: \
        --python-version "$version" --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 $packages
    echo "$packages" >"$work/site/packages.txt"
fi

rm -rf "$work/case"
mkdir "$work/case"
"$python" -m tests.arm.check prepare "$work/case"
env -i PYTHONHOME="$work/root/usr" PYTHONPATH="$work/site:kernels" PYTHONPYCACHEPREFIX="$work/bytecode" \
    NUMBA_CACHE_DIR="$work/case/cache" NUMBA_CPU_NAME="$cpu" NUMBA_CPU_FEATURES=+neon \
    "$(command -v qemu-aarch64-static)" -cpu "$cpu" -L "$work/root" "$work/root/usr/bin/python$version" \
    -m tests.arm.check verify "$work/case"
