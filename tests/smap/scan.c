// Ring 0 refuses a library with a privileged instruction before any of it runs, and code that it cannot scan. The same
// bytes inside another instruction, or as data, raise no alarm.
// RUN: %plain -O1 -shared -fPIC -DLIBRARY='"swapgs"' %s -o %t.privileged.so
// RUN: %plain -O1 -shared -fPIC -DLIBRARY='"push $0xf8010f"' %s -o %t.harmless.so
// RUN: %bailey-cc -O1 %s -o %t
// RUN: %in-guest env BAILEY_OPTIONS=vaults=smap-ring0 %t %t.harmless.so | FileCheck %s
// RUN: %refuses 1 "smap-ring0 will not run swapgs, at 0x" \
// RUN:   %in-guest env BAILEY_OPTIONS=vaults=smap-ring0 %t %t.privileged.so
// RUN: %refuses 1 "smap-ring0 will not run generated code" %in-guest env BAILEY_OPTIONS=vaults=smap-ring0 %t
// RUN: %in-guest env BAILEY_OPTIONS=vaults=smap %t %t.privileged.so | FileCheck %s
// RUN: %in-guest env BAILEY_OPTIONS=vaults=smap %t | FileCheck %s
// CHECK: ran
#include "Inputs/checks.h"

#include <dlfcn.h>

#ifdef LIBRARY

__asm__(".text; table: .byte 0x0f, 0x01, 0xf8");

void never_called(void) {
    __asm__ volatile(LIBRARY);
}

__attribute__((constructor)) static void announce(void) {
    EXPECT(write(STDOUT_FILENO, "ran\n", 4) == 4);
}

#else

int main(int argc, char **argv) {
    expect_ring_of_options();
    if (argc > 1)
        return !dlopen(argv[1], RTLD_NOW);
    unsigned char *code = mmap(NULL, PAGE, WRITABLE, ANONYMOUS, -1, 0);
    *code = 0xc3;
    EXPECT(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
    __asm__ volatile("call *%0" : : "r"(code));
    puts("ran");
}

#endif
