#!/usr/bin/env bash
# as-nobody.sh FILE... -- COMMAND: runs the command in a folder with copies of the files, which anyone can reach.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
while [[ $1 != -- ]]; do
    cp "$1" "$folder"
    shift
done
cd "$folder"
identity=()
if ((EUID == 0)); then
    chown -R 65534 .
    identity=(setpriv --reuid=65534 --regid=65534 --clear-groups)
fi
LD_LIBRARY_PATH=$folder "${identity[@]}" timeout -s KILL 300 bash -ec "$2"
