#!/bin/bash
# copy-installation.sh BAILEY FOLDER
# Copies the tree that holds the executable BAILEY to FOLDER, where a test may damage it.
set -eu
prefix=$(dirname "$(dirname "$1")")
rm -rf "$2"
mkdir -p "$2/lib/bailey"
cp -R "$prefix/bin" "$2"
cp -L "$prefix"/lib/libbailey.* "$2/lib"
ln -s "$prefix"/lib/bailey/*.so "$2/lib/bailey"
