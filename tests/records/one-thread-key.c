// Threads, vaults and domains together take one pthread key from the program, and each still cleans up after a thread.
// RUN: %bailey-cc -O2 -fbailey-guard -I%support %s -o %t -pthread && %t | FileCheck %s
// CHECK: keys taken: 1
#include "memory_use.h"
#include <bailey/domain.h>
#include <bailey/vault.h>
#include <limits.h>
#include <pthread.h>

static int count_free_keys(void) {
    pthread_key_t keys[PTHREAD_KEYS_MAX];
    int count = 0;
    while (count < PTHREAD_KEYS_MAX && pthread_key_create(&keys[count], NULL) == 0)
        count++;
    for (int n = 0; n < count; n++)
        pthread_key_delete(keys[n]);
    return count;
}

static long do_nothing(void *unused) {
    return 0;
}

static void *leave_open(void *vault) {
    bailey_domain *domain = bailey_domain_create(NULL);
    REQUIRE(domain && bailey_domain_call(domain, do_nothing, NULL, NULL) == BAILEY_OK);
    bailey_domain_destroy(domain);
    return bailey_vault_open(vault);
}

int main(void) {
    int before = count_free_keys();
    long mappings = 0;
    for (int round = 0; round < 50; round++) {
        pthread_t thread;
        bailey_vault *vault = bailey_vault_create(1, 0);
        REQUIRE(vault && pthread_create(&thread, NULL, leave_open, vault) == 0 && pthread_join(thread, NULL) == 0);
        // This is reported if the thread still has it open.
        bailey_vault_destroy(vault);
        mappings = round == 10 ? mapping_count() : mappings;
    }
    // Each thread's signal stack would leave two.
    REQUIRE(mapping_count() < mappings + 40);
    printf("keys taken: %d\n", before - count_free_keys());
    return 0;
}
