// The backtrace crosses a foreign library, a signal handler and a realigned stack, with no symbols or frame pointers.
// Its offsets give the lines of the calls in a separate debug file.
// RUN: rm -rf %t && mkdir %t && cd %t && export BAILEY_OPTIONS=report=report.jsonl
// RUN: gcc -O2 -g -fPIC -shared -Wl,--build-id=none -DLIBRARY %s -o librelay.so
// RUN: gcc -O2 -g -c -DLIBRARY %s -o relay.o
// RUN: check() { %bailey-cc -g %s "${@:2}" -Wl,--build-id -o program && objcopy --only-keep-debug program{,.debug} && \
// RUN:   strip program && rm -f report.jsonl && LD_LIBRARY_PATH=. %aborts ./program > text && \
// RUN:   %python %S/Inputs/frames.py report.jsonl | FileCheck %s --check-prefixes=CHECK,$1; }
// RUN: check STATIC -O2 -static relay.o
// RUN: check SHARED -O0 -no-pie -L. -lrelay
// RUN: check SHARED -O2 -L. -lrelay
// RUN: FileCheck %s --check-prefix=TEXT --match-full-lines < text
// TEXT: backtrace on_signal (program + 0x{{[0-9a-f]+}})
// TEXT-NEXT: trap (program + 0x{{[0-9a-f]+}})
// TEXT-NEXT: relay (librelay.so + 0x{{[0-9a-f]+}})
// TEXT-NEXT: main (program + 0x{{[0-9a-f]+}})
// TEXT-NEXT: {{.*}} (libc.so.6 + 0x{{[0-9a-f]+}})
#include <signal.h>

void relay(void (*function)(char *), int size);

#ifndef LIBRARY
#include "../faults/Inputs/fault.h"

static struct session session = {"a", intended};

// CHECK: function-pointer in program
static void on_signal(int number) {
    // CHECK-NEXT: frame program on_signal backtrace.c:[[#@LINE+1]]
    session.greet();
    _exit(0);
}

static void trap(char *unused) {
    // CHECK-NEXT: frame program trap backtrace.c:[[#@LINE+1]]
    __builtin_trap();
}
#else
void relay(void (*function)(char *), int size) {
    _Alignas(64) char aligned[64];
    char variable[size];
    function(aligned);
    // SHARED-NEXT: frame librelay.so relay backtrace.c:[[#@LINE-1]]
    // STATIC-NEXT: frame program ? backtrace.c:[[#@LINE-2]]
    function(variable);
}
#endif

#ifndef LIBRARY
int main(int argc, char **argv) {
    signal(SIGILL, on_signal);
    overflow(&session);
    // CHECK-NEXT: frame program main backtrace.c:[[#@LINE+1]]
    relay(trap, argc);
    mark("returned");
}
#endif
