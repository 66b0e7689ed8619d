// Threads that hold different vaults open borrow the keys that were left for domains, which get them back.
// RUN: %bailey-cc -O2 -I%support %s -o %t
// RUN: %on-keys %t domain-first
// RUN: %on-keys %t vaults-first
#include "ordinary.h"

#include <bailey/domain.h>
#include <bailey/vault.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/random.h>

enum { KEYS = 15, KEYS_BESIDE_A_DOMAIN = 5 };

static bailey_vault *vaults[KEYS];
static char *places[KEYS];
static pthread_barrier_t all_open;
static intptr_t count;

static void *hold(void *number) {
    intptr_t own = (intptr_t)number;
    REQUIRE((places[own] = bailey_vault_open(vaults[own])));
    pthread_barrier_wait(&all_open);
    for (intptr_t index = 0; index < count; index++)
        REQUIRE((getrandom(places[index], 1, 0) == 1) == (index == own));
    pthread_barrier_wait(&all_open);
    bailey_vault_close(vaults[own]);
    return NULL;
}

static void hold_at_once(int threads) {
    pthread_t holders[KEYS];
    count = threads;
    pthread_barrier_init(&all_open, NULL, threads);
    for (intptr_t index = 0; index < count; index++)
        REQUIRE(pthread_create(&holders[index], NULL, hold, (void *)index) == 0);
    for (intptr_t index = 0; index < count; index++)
        pthread_join(holders[index], NULL);
}

static long do_nothing(void *unused) {
    return unused != NULL;
}

static bailey_domain *use_a_domain(unsigned flags) {
    bailey_domain *domain =
        bailey_domain_create(&(bailey_domain_options){.size = sizeof(bailey_domain_options), .flags = flags});
    REQUIRE(domain && bailey_domain_call(domain, do_nothing, NULL, NULL) == 0);
    return domain;
}

int main(int argc, char **argv) {
    bool is_domain_first = argc > 1 && strcmp(argv[1], "domain-first") == 0;
    if (is_domain_first)
        use_a_domain(0);
    for (int index = 0; index < KEYS; index++)
        REQUIRE((vaults[index] = bailey_vault_create(16, 0)));
    hold_at_once(is_domain_first ? KEYS_BESIDE_A_DOMAIN : KEYS);
    use_a_domain(0);
    bailey_domain *sealed = use_a_domain(BAILEY_DOMAIN_SEALED);
    hold_at_once(2);
    bailey_domain_destroy(sealed);
    hold_at_once(KEYS_BESIDE_A_DOMAIN);
    for (int index = 0; index < KEYS; index++)
        bailey_vault_destroy(vaults[index]);
}
