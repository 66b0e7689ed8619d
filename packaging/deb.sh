#!/usr/bin/env bash
# deb.sh FOLDER: makes three Debian packages of a finished build. It needs no privilege.
set -euo pipefail
umask 022
packaging=$(cd "$(dirname "$0")" && pwd)
build=${BAILEY_BUILD:-$packaging/../build}
mkdir -p "${1:?usage: deb.sh FOLDER}"
output=$(realpath "$1")
version=$("$build/bin/bailey" --version | cut -d' ' -f2)
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT

# The packages that its files need, at the versions that their symbols ask for.
library_dependencies() {
    mkdir -p "$staging/debian"
    touch "$staging/debian/control"
    (cd "$staging" && dpkg-shlibdeps -O --warnings=0 --ignore-missing-info -l"$1/usr/lib" "${@:2}" 2>"$staging/log") ||
        { cat "$staging/log" >&2 && return 1; }
}

package() {
    local name=$1 root=$staging/$1 binaries depends
    "$packaging/install.sh" "$root" /usr "$2"
    mapfile -t binaries < <(find "$root/usr" -type f \( -path '*/bin/*' -o -name '*.so' -o -name '*.so.2' \))
    # Symbols stay: reports and profiles name functions by them.
    strip --strip-debug "${binaries[@]}"
    depends=$(library_dependencies "$root" "${binaries[@]}")
    install -D -m 644 "$packaging/debian/copyright" "$root/usr/share/doc/$name/copyright"
    rm -f "$root/usr/share/doc/bailey/LICENSE"
    if [[ -d $root/usr/share/man ]]; then
        find "$root/usr/share/man" -type f -exec gzip -9n {} +
        find "$root/usr/share/man" -type l -exec sh -c 'ln -s "$(readlink "$1").gz" "$1.gz" && rm "$1"' sh {} \;
    fi
    if [[ -d $root/usr/share/zsh ]]; then
        mv "$root/usr/share/zsh/"{site-functions,vendor-completions}
    fi

    install -d "$root/DEBIAN"
    sed -e "s/@VERSION@/$version/g" -e "s/@DEPENDS@/${depends#*=}/" \
        -e "s/@SIZE@/$(du -sk "$root/usr" | cut -f1)/" "$packaging/debian/$name.control" >"$root/DEBIAN/control"
    if [[ $2 == runtime ]]; then
        echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
        # So that a package of hardened programs gets its dependency by itself.
        find "$root/usr/lib" -name '*.so.2' -printf "%f\n" | sort |
            sed "s/\.so\.2$/ 2 $name (>= $version)/" >"$root/DEBIAN/shlibs"
    fi
    (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum) >"$root/DEBIAN/md5sums"
    dpkg-deb --root-owner-group -z1 --build "$root" "$output/${name}_${version}_amd64.deb"
}

package libbailey2 runtime
package bailey-tools tools
package bailey compiler
