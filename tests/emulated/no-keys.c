// Without protection keys, vaults fall back to pages. Whoever asks for more than pages give is told so.
// RUN: %bailey-cc %s -o %t
// RUN: not --crash %emulator --without-keys -- %t 2>&1 | FileCheck %s --check-prefixes=NONE,CHECK
// RUN: not --crash %in-guest %t 2>&1 | FileCheck %s --check-prefixes=KEYS,CHECK
// NONE: for each thread: Operation not supported
// NONE-NEXT: by default: pages
// KEYS: for each thread: pkey
// KEYS-NEXT: by default: pkey
// CHECK-NEXT: written while open
// CHECK-NEXT: bailey: vault:
// CHECK-NOT: written while closed

// RUN: not %emulator --without-keys -- env BAILEY_OPTIONS=vaults=pkey %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NAMED -DUSE=vaults
// RUN: not %emulator --without-keys -- env BAILEY_OPTIONS=records=pkey %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NAMED -DUSE=records
// NAMED: bailey: [[USE]]=pkey needs protection keys
// NAMED-NOT: by default

#include <bailey/vault.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

static bailey_vault *create(const char *purpose, unsigned flags) {
    bailey_vault *vault = bailey_vault_create(1, flags);
    printf("%s: %s\n", purpose, vault ? bailey_vault_mechanism(vault) : strerror(errno));
    return vault;
}

int main(void) {
    setbuf(stdout, NULL);
    bailey_vault_destroy(create("for each thread", BAILEY_VAULT_PER_THREAD));
    bailey_vault *vault = create("by default", 0);
    volatile char *byte = bailey_vault_open(vault);
    *byte = 1;
    puts("written while open");
    bailey_vault_close(vault);
    *byte = 2;
    puts("written while closed");
    return 0;
}
