// Assembly that may write memory gets a warning, and is listed as unprotected.
// RUN: %bailey-cc -fbailey-guard -O2 -g -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: readelf -p .bailey.summary %t.o | grep -o '"function":"writes","line":[0-9]*,"reason":"assembly-writes"' | count 4
// RUN: not %bailey-cc -fbailey-guard -Werror -c %s -o %t.o 2>&1 | grep 'error: bailey: this assembly' | count 4
// RUN: %bailey-cc -fbailey-guard -Werror -Wno-inline-asm -c %s -o %t.o 2>&1 | count 0
// RUN: %bailey-cc -fbailey-guard -w -c %s -o %t.o 2>&1 | count 0
// RUN: %bailey-cc -Werror -c %s -o %t.o

void writes(long *place, long count) {
    // CHECK: assembly.c:[[#@LINE+1]]:{{.*}} warning: bailey: this assembly may write memory
    __asm__ volatile("incq %0" : "+m"(*place));
    // CHECK: assembly.c:[[#@LINE+1]]:{{.*}} warning: bailey:
    __asm__ volatile("syscall" : : "a"(39) : "rcx", "r11", "memory");
    // These two do not say that they write.
    // CHECK: assembly.c:[[#@LINE+1]]:{{.*}} warning: bailey:
    __asm__ volatile("movq %1, 8(%0)" : : "r"(place), "r"(count));
    // CHECK: assembly.c:[[#@LINE+1]]:{{.*}} warning: bailey:
    __asm__ volatile("rep; stosb" : "+D"(place), "+c"(count) : "a"(0));
}

long does_not_write(long *place, long value) {
    __asm__ volatile("" : : : "memory");
    __asm__ volatile("# a comment" : "+m"(*place) : : "memory");
    __asm__ volatile("rep; nop\n\tmfence" : : : "memory");
    __asm__ volatile("prefetcht0 (%0)" : : "r"(place));
    __asm__("addq %1, %0" : "+r"(value) : "m"(*place));
    __asm__("movq (%1), %0" : "=r"(value) : "r"(place));
    return value;
}
