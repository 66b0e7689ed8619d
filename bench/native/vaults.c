// vaults ROUNDS: times an open, a store and a close of a one-page vault, under the mechanism that BAILEY_OPTIONS names,
// and the same with libsodium. Prints a line a round: "open-close", then the two times in nanoseconds.
#include <bailey/vault.h>
#include <err.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// libsodium adds a canary, which would make a whole page into two.
enum { BYTES = 4000, BATCH = 256 };
static const double SHORTEST_NS = 2e6;

static bailey_vault *vault;
static char *sodium_memory;

static void use_vault(void) {
    for (int pair = 0; pair < BATCH; pair++) {
        *(volatile char *)bailey_vault_open(vault) = 1;
        bailey_vault_close(vault);
    }
}

static void use_sodium(void) {
    for (int pair = 0; pair < BATCH; pair++) {
        if (sodium_mprotect_readwrite(sodium_memory) != 0)
            err(1, "sodium_mprotect_readwrite");
        *(volatile char *)sodium_memory = 1;
        sodium_mprotect_noaccess(sodium_memory);
    }
}

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_one_pair(void (*batch)(void)) {
    double start = now_ns(), elapsed = 0;
    long pairs = 0;
    for (; elapsed < SHORTEST_NS; elapsed = now_ns() - start, pairs += BATCH)
        batch();
    return elapsed / (double)pairs;
}

int main(int argc, char **argv) {
    long rounds = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (rounds <= 0)
        errx(2, "usage: vaults ROUNDS");
    vault = bailey_vault_create(BYTES, 0);
    if (!vault)
        err(1, "bailey_vault_create");
    if (sodium_init() < 0 || !(sodium_memory = sodium_malloc(BYTES)))
        errx(1, "libsodium could not allocate");
    use_vault();
    use_sodium();

    for (long round = 0; round < rounds; round++) {
        double sodium_ns = round % 2 ? time_one_pair(use_sodium) : 0;
        double vault_ns = time_one_pair(use_vault);
        if (round % 2 == 0)
            sodium_ns = time_one_pair(use_sodium);
        printf("open-close\t%.2f\t%.2f\n", vault_ns, sodium_ns);
    }
}
