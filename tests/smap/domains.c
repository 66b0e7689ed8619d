// A guard domain is rolled back beside smap's vaults. Under records=smap there are no domains.
// RUN: %bailey-cc -O1 -fbailey-guard %s -o %t
// RUN: %in-guest env BAILEY_OPTIONS=vaults=smap %t | FileCheck %s
// RUN: %in-guest env BAILEY_OPTIONS=records=smap %t | FileCheck %s --check-prefix=RECORDS
// CHECK: rolled back twice
// RECORDS: Operation not supported
#include "Inputs/checks.h"

#include <bailey/domain.h>
#include <bailey/vault.h>

static long write_to(void *target) {
    *(volatile char *)target = 1;
    return 0;
}

int main(void) {
    expect_ring_of_options();
    bailey_domain *domain = bailey_domain_create(NULL);
    if (!domain)
        return puts(strerror(errno)) < 0;
    bailey_vault *vault = bailey_vault_create(1, 0);
    char *byte = bailey_vault_open(vault);
    long result = 0;
    EXPECT(bailey_domain_call(domain, write_to, NULL, &result) == BAILEY_ROLLED_BACK);
    EXPECT(bailey_domain_call(domain, write_to, byte, &result) == BAILEY_ROLLED_BACK && *byte == 0);
    puts("rolled back twice");
}
