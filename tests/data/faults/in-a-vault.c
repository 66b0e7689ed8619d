// Checked data in a vault is checked, and no readable memory or report has its value.
// RUN: %plain -O2 -D_GNU_SOURCE -I%support %s %S/../../isolation/Inputs/plain_vault.c -o %t.plain
// RUN: %t.plain inside | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O2 -D_GNU_SOURCE -I%support %s -o %t
// RUN: %t outside | FileCheck %s --check-prefix=COPIED
// RUN: %aborts %on-keys %t inside | FileCheck %s
// RUN: %aborts env BAILEY_OPTIONS=vaults=pages %t inside | FileCheck %s
// RUN: %if !monitored %{ not %bailey run -- %t inside 2>&1 | FileCheck %s %}
//
// Unoptimised code leaves not even a word of it behind.
// RUN: %bailey-cc -O0 -DCOMPARED=8 -D_GNU_SOURCE -I%support %s -o %t.O0
// RUN: %aborts env BAILEY_OPTIONS=vaults=pages %t.O0 inside | FileCheck %s
// PLAIN: key changed
// COPIED: {{[1-9]}} copies
// CHECK: {{^}}0 copies
// CHECK-NEXT: bailey: data: overwritten
// CHECK: expected not shown
// CHECK-NEXT: found not shown
// CHECK-NOT: key changed
#include "ordinary.h"

#include <bailey/data.h>
#include <bailey/vault.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SIZE = 48, PAGE = 4096 };

#ifndef COMPARED
#define COMPARED SIZE
#endif

struct keys {
    char name[16];
    BAILEY_CHECKED unsigned char key[SIZE];
};

static bool is_key(const volatile unsigned char *bytes) {
    for (int index = 0; index < COMPARED; index++)
        if (bytes[index] != (unsigned char)(index * index + 131))
            return false;
    return true;
}

static long raw_call(long number, long first, long second, long third) {
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
    return number;
}

// Through a pipe, which reads only what this thread could.
static int count_copies(const void *original) {
    static unsigned char page[PAGE];
    int copies = 0, ends[2];
    uintptr_t start = 0, end = 0;
    char line[512];
    REQUIRE(pipe(ends) == 0);
    for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);) {
        if (sscanf(line, "%lx-%lx", &start, &end) != 2 || !strstr(line, " rw") || end - start > 1UL << 32)
            continue;
        for (unsigned char is_resident = 0; start < end; start += PAGE) {
            if (raw_call(SYS_mincore, (long)start, PAGE, (long)&is_resident) || !(is_resident & 1) ||
                start == ((uintptr_t)original & -PAGE) || raw_call(SYS_write, ends[1], (long)start, PAGE) != PAGE)
                continue;
            REQUIRE(read(ends[0], page, PAGE) == PAGE);
            for (int at = 0; at + SIZE <= PAGE; at++)
                copies += is_key(page + at);
            explicit_bzero(page, PAGE);
        }
    }
    return copies;
}

int main(int argc, char **argv) {
    bailey_vault *vault = bailey_vault_create(2 * sizeof(struct keys), 0);
    struct keys *keys = bailey_vault_open(vault);
    if (argc > 1 && strcmp(argv[1], "outside") == 0)
        keys = aligned_alloc(PAGE, PAGE);
    for (volatile int index = 0; index < SIZE; index++)
        keys->key[index] = (unsigned char)(index * index + 131);
    void *(*volatile copy)(void *, const void *, size_t) = memmove;
    copy(keys + 1, keys, sizeof *keys);
    REQUIRE(keys[1].key[2] == 135);
    keys[0] = keys[1];
    bailey_vault_close(vault);
    printf("%d copies\n", count_copies(keys));
    fflush(stdout);
    if (keys != bailey_vault_open(vault))
        return 0;
    volatile char *volatile name = keys->name;
    name[sizeof keys->name] = 1;
    puts(keys->key[0] == 1 ? "key changed" : "key intact");
}
