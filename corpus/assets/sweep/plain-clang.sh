#!/bin/sh
# Linked under each compiler's name: plain Clang, as lenient towards a build for GCC as `bailey build` makes it.
case " $* " in
*" -Werror "* | *" -pedantic-errors "*) ;;
*)
    set -- -Wno-error=implicit-function-declaration -Wno-error=implicit-int -Wno-error=int-conversion \
        -Wno-error=incompatible-function-pointer-types -Wno-error=c++11-narrowing "$@"
    ;;
esac
case $0 in
*++*) clang='clang++' ;;
*) clang=clang ;;
esac
exec "/usr/lib/llvm-19/bin/$clang" --start-no-unused-arguments -fdebug-default-version=4 -Wno-unknown-warning-option \
    -Wno-ignored-optimization-argument --end-no-unused-arguments "$@"
