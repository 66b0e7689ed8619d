// The paper's Minizip experiment: an archiver logs its password. The compiler sees through casts between pointers.
// When the pointer's origin is hidden from it, the read is stopped instead.
// RUN: %plain -DPLAIN_CASTS %s %S/Inputs/trusted.c -o %t.plain && %t.plain integer libc | %leaks
// RUN: not %bailey-cc -fbailey-private -c %s -o %t.o -DPLAIN_CASTS 2>&1 | FileCheck %s --check-prefix=REFUSED
//
// RUN: for level in -O0 -O2; do \
// RUN:     %build-both $level || exit 1; \
// RUN:     for disguise in integer union bytes annotation; do for reader in libc loop portal; do \
// RUN:         %t.plain $disguise $reader | %leaks && \
// RUN:         not --crash %t $disguise $reader 2>&1 | %never-leaks || exit 1; \
// RUN:     done; done; \
// RUN: done
//
// REFUSED: error: a pointer to private data is passed as argument 1 of 'write_log'
// CHECK: archive written
// CHECK: bailey: private:
#include "Inputs/trusted.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static const char *disguised(BAILEY_PRIVATE const char *password, const char *how) {
    if (strcmp(how, "integer") == 0)
        return (const char *)(uintptr_t)password;
    if (strcmp(how, "annotation") == 0)
        return (BAILEY_PUBLIC const char *)password;
    union {
        BAILEY_PRIVATE const char *in;
        const char *out;
    } either = {password};
    if (strcmp(how, "union") == 0)
        return either.out;
    const char *copy = NULL;
    memcpy((void *)&copy, (const void *)&password, sizeof copy);
    return copy;
}

static void write_log(const char *text, const char *how) {
    if (strcmp(how, "libc") == 0)
        printf("password: %s\n", text);
    else if (strcmp(how, "portal") == 0)
        send_clear(text, 13);
    else
        while (*text)
            putchar(*text++);
}

int main(int argc, char **argv) {
    char password[32];
    setvbuf(stdout, NULL, _IONBF, 0);
    read_password("archive", password, sizeof password);
    puts("archive written");
#ifdef PLAIN_CASTS
    write_log((const char *)(void *)(long *)password, argv[2]);
#endif
    write_log(disguised(password, argv[1]), argv[2]);
}
