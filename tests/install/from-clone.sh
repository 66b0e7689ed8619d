#!/usr/bin/env bash
# Builds a clone of the last commit, installs and packages it, and deletes it. An ordinary user then hardens and runs Lua
# with each. `make test-install` runs this; it takes as long as a first build.
set -euo pipefail
cd "$(dirname "$0")/../.."
repository=$PWD
lua=$(python3 -c 'from corpus import sources; print(sources.fetch("lua5.4"))')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"

git clone --quiet "file://$repository" "$work/checkout"
make -C "$work/checkout" deb
make -C "$work/checkout" install PREFIX="$work/installed"
mv "$work/checkout/build/deb" "$work"
rm -rf "$work/checkout"
for package in "$work"/deb/*.deb; do
    dpkg-deb --extract "$package" "$work/unpacked"
done

as_user=()
((EUID != 0)) || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
script='print(("%d"):format(6 * 7))'
for prefix in "$work/installed" "$work/unpacked/usr"; do
    rm -rf "$work/lua"
    cp -R "$lua/src" "$work/lua"
    cd "$work/lua"
    # Debian's packaging generates this header.
    echo '#define DEB_HOST_MULTIARCH "x86_64-linux-gnu"' >lua5.4-deb-multiarch.h
    rm luac.c
    chmod 777 .
    user=("${as_user[@]}" env -i "PATH=$prefix/bin:/usr/bin:/bin")
    "${user[@]}" bailey-cc -O2 -DLUA_USE_LINUX ./*.c -lm -o lua
    "${user[@]}" bailey inspect lua | grep -x "lua: hardened executable"
    "${user[@]}" ./lua -e "$script" | grep -x 42
    "${user[@]}" bailey run -- ./lua -e "$script" | grep -x 42
done
bash "$repository/tests/install/Inputs/on-bare-host.sh" "$work"/deb/libbailey2_*.deb lua -e "$script" | grep -x 42
echo "from-clone: passed"
