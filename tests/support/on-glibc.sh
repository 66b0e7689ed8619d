#!/bin/sh
# on-glibc.sh FOLDER COMPILER [ARGUMENT...]: builds against the glibc that is unpacked in FOLDER.
home=$1 compiler=$2
libraries=$home/usr/lib/x86_64-linux-gnu
shift 2
case " $* " in
*" -static "* | *" -static-pie "*) ;;
# Other libraries would find the system's libm, which works only with the system's libc.
*) set -- "$@" -Xlinker "--dynamic-linker=$libraries/ld-linux-x86-64.so.2" -Xlinker "-rpath=$libraries" -lm ;;
esac
exec "$compiler" --start-no-unused-arguments -isystem "$home/usr/include/x86_64-linux-gnu" \
    -isystem "$home/usr/include" -B "$libraries" -L "$libraries" "$@" --end-no-unused-arguments
