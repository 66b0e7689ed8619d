#!/bin/bash
# on-bare-host.sh PACKAGE PROGRAM [ARGUMENT...]: runs a program in a root that holds only libc and that package.
set -euo pipefail
host=$(mktemp -d)
trap 'rm -rf "$host"' EXIT
dpkg-deb --extract "$1" "$host"
cp --parents --dereference /lib64/ld-linux-x86-64.so.2 /lib/x86_64-linux-gnu/lib{c,m}.so.6 "$host"
cp "$2" "$host/program"
as_root=()
((EUID == 0)) || as_root=(unshare --map-root-user)
"${as_root[@]}" "$(PATH=$PATH:/usr/sbin command -v chroot)" "$host" /program "${@:3}"
