// Vaults that held a callback leave no mappings or address space behind.
// RUN: %bailey-cc -O2 -I%support %s -o %t && %t
#include "memory_use.h"
#include <bailey/vault.h>

static void churn(int count) {
    for (int n = 0; n < count; n++) {
        bailey_vault *vault = bailey_vault_create(sizeof(struct job), 0);
        struct job *job = vault ? bailey_vault_open(vault) : NULL;
        REQUIRE(job);
        init_job(job, n);
        REQUIRE(run_job(job) == nth_operation(n)(job->input));
        bailey_vault_close(vault);
        bailey_vault_destroy(vault);
    }
}

int main(void) {
    churn(10);
    long mappings = mapping_count(), space = address_space_kib();
    churn(2000);
    REQUIRE(mapping_count() - mappings < 10 && address_space_kib() - space < 8 << 10);
    return 0;
}
