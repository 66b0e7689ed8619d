// Which mechanism a vault gets. A mechanism that cannot give what was asked is never used.
// RUN: %bailey-cc %s -o %t && %bailey-cc -fbailey-guard %s -o %t.stores && %bailey-cc -fbailey-guard=all %s -o %t.all

// RUN: %on-keys %t | FileCheck %s --check-prefix=AUTO
// AUTO:      first: pkey pkey pkey pkey
// AUTO-NEXT: keys used up: pages pages ENOSPC ENOSPC
// RUN: %on-keys %t.stores | FileCheck %s --check-prefix=AUTO-STORES
// AUTO-STORES: keys used up: pages pages ENOSPC guard
// RUN: %on-keys %t.all | FileCheck %s --check-prefix=AUTO-ALL
// AUTO-ALL: keys used up: pages pages guard guard

// RUN: %on-keys env BAILEY_OPTIONS=vaults=pkey %t.all | FileCheck %s --check-prefix=PKEY
// PKEY: keys used up: ENOSPC ENOSPC ENOSPC ENOSPC
// RUN: BAILEY_OPTIONS=vaults=pages %t.all | FileCheck %s --check-prefix=PAGES
// PAGES: first: pages pages ENOTSUP ENOTSUP
// RUN: BAILEY_OPTIONS=vaults=guard %t.stores | FileCheck %s --check-prefix=STORES
// STORES: first: ENOTSUP guard ENOTSUP guard

// One file that checks only stores is enough to rule out vaults that are closed to reads.
// RUN: echo 'int other;' | %bailey-cc -fbailey-guard -x c -c - -o %t.o
// RUN: %bailey-cc -fbailey-guard=all %s %t.o -o %t.mixed
// RUN: BAILEY_OPTIONS=vaults=guard %t.mixed | FileCheck %s --check-prefix=STORES
#define _GNU_SOURCE
#include <bailey/vault.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static void try_each_kind(const char *title) {
    printf("%s:", title);
    for (unsigned flags = 0; flags <= (BAILEY_VAULT_READABLE | BAILEY_VAULT_PER_THREAD); flags++) {
        bailey_vault *vault = bailey_vault_create(1, flags);
        printf(" %s", vault ? bailey_vault_mechanism(vault) : errno == ENOTSUP ? "ENOTSUP" : strerrorname_np(errno));
        bailey_vault_destroy(vault);
    }
    puts("");
}

int main(void) {
    try_each_kind("first");
    while (pkey_alloc(0, PKEY_DISABLE_ACCESS) >= 0) {
    }
    try_each_kind("keys used up");
}
