#!/bin/sh
# Make sure that the libraries Qt needs on Linux are there; with --xvfb, a virtual screen too.
# With --compiler, only what builds PyBullet.
set -eu
[ "$(uname)" = Linux ] || exit 0
if ! command -v dpkg-query >/dev/null; then
    echo "Not a Debian-like system: if the window does not start, install Mesa, Qt's xcb libraries and Xvfb."
    exit 0
fi

wanted="libegl1 libgl1 libgl1-mesa-dri libdbus-1-3 libfontconfig1 fonts-dejavu-core libglib2.0-0
    libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-xinerama0
    libxcb-image0 libxcb-render-util0"
[ "${1:-}" = --xvfb ] && wanted="$wanted xvfb xauth"
[ "${1:-}" = --compiler ] && wanted="g++"

missing=""
for package in $wanted; do
    # Newer releases add t64 to some names.
    dpkg-query -W -f '${Status}\n' "$package" "${package}t64" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

install="apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y$missing"
if [ "$(id -u)" = 0 ]; then
    sh -c "$install"
elif sudo -n true 2>/dev/null; then
    sudo sh -c "$install"
else
    printf 'Some system libraries are missing. Install them with:\n\n    sudo sh -c "%s"\n\n' "$install" >&2
    exit 1
fi
