#!/usr/bin/env bash
# Copies a finished build to DESTDIR/PREFIX. Nothing in it names the prefix, so the tree can be moved afterwards.
#   install.sh DESTDIR PREFIX [PART...]   PART is runtime, tools or compiler (default: all three)
#   install.sh --remove DESTDIR PREFIX    removes the files that this build would install
set -euo pipefail
umask 022
source_root=$(cd "$(dirname "$0")/.." && pwd)
build=${BAILEY_BUILD:-$source_root/build}

fail() {
    echo "install: $*" >&2
    exit 1
}

# `install` replaces a file and never writes into it, so programs that are running keep the old runtime.
put() {
    local mode=$1 folder=$root/$2
    shift 2
    install -D -m "$mode" -t "$folder" "$@"
}

put_with_version() {
    local file
    install -d "$root/$1"
    for file in "${@:2}"; do
        sed "s/@VERSION@/$version/" "$file" | install -m 644 /dev/stdin "$root/$1/${file##*/}"
    done
}

runtime() {
    put 644 lib "$build"/lib/libbailey*.so.2
}

tools() {
    local shelf
    put 755 bin "$build/bin/bailey"
    "$build/bin/bailey" write-manuals "$root/share"
    put_with_version share/man/man7 "$source_root/packaging/man/bailey.7"
    put 644 share/doc/bailey "$source_root"/{README.md,SECURITY.md,LICENSE}
    for shelf in "$source_root"/docs/*; do
        put 644 "share/doc/bailey/docs/${shelf##*/}" "$shelf"/*
    done
    put 644 share/doc/bailey/examples "$source_root/packaging/example.service"
}

compiler() {
    local library
    put 755 bin "$build"/bin/bailey-{cc,c++}
    put 644 lib "$build/lib/libbailey.a"
    put 644 lib/bailey "$build"/lib/bailey/{libbailey.so,plugin-*.so}
    for library in "$build"/lib/libbailey*.so.2; do
        library=${library##*/}
        ln -sfn "$library" "$root/lib/${library%.2}"
    done
    (cd "$build" && find include/bailey -type f -exec install -D -m 644 {} "$root/{}" \;)
    put_with_version lib/pkgconfig "$source_root/packaging/bailey.pc"
    put_with_version lib/cmake/Bailey "$source_root"/packaging/cmake/*
    put_with_version share/man/man1 "$source_root/packaging/man/bailey-cc.1"
    ln -sfn bailey-cc.1 "$root/share/man/man1/bailey-c++.1"
}

remove() {
    local installed=$root
    root=$(mktemp -d)
    trap 'rm -rf "$root"' EXIT
    runtime && tools && compiler
    [[ -d $installed ]] || return 0
    (cd "$root" && find . ! -type d -print0) | (cd "$installed" && xargs -0 rm -f)
    (cd "$root" && find . -depth -type d -ipath '*bailey*' -print0) |
        (cd "$installed" && xargs -0 rmdir --ignore-fail-on-non-empty 2>/dev/null) || true
}

is_removal=
if [[ ${1-} == --remove ]]; then
    is_removal=yes
    shift
fi
(($# >= 2)) || fail "usage: install.sh [--remove] DESTDIR PREFIX [PART...]"
[[ $2 == /* ]] || fail "PREFIX must be an absolute path, and '$2' is not"
[[ $2 != *:* ]] || fail "PREFIX cannot hold ':', since it becomes a run path"
root=$(realpath --canonicalize-missing --no-symlinks -- "$1$2")
shift 2
for file in bin/bailey bin/bailey-cc lib/libbailey.so.2 lib/bailey/plugin-19.so include/bailey; do
    [[ -e $build/$file ]] || fail "$build/$file is missing; run make first"
done
version=$("$build/bin/bailey" --version | cut -d' ' -f2)

if [[ $is_removal ]]; then
    remove
    exit
fi
{ mkdir -p "$root" && [[ -w $root ]]; } || fail "cannot write to $root; use sudo, or another PREFIX"
(($#)) || set -- runtime tools compiler
for part in "$@"; do
    case $part in
    runtime) runtime ;;
    tools) tools ;;
    compiler) compiler ;;
    *) fail "'$part' is not runtime, tools or compiler" ;;
    esac
done
