// More vaults than there are keys.
#include "suite.h"

enum { VAULTS = 1000, AT_ONCE = 29, WORKERS = 16 };

static bailey_vault *vaults[VAULTS];
static char *places[VAULTS];

static void make_vaults(int count) {
    for (int index = 0; index < count; index++) {
        EXPECT((vaults[index] = bailey_vault_create(PAGE, flags)));
        EXPECT(strcmp(bailey_vault_mechanism(vaults[index]), mechanism_name) == 0);
        *(places[index] = bailey_vault_open(vaults[index])) = (char)index;
        bailey_vault_close(vaults[index]);
    }
}

static void *expect_all_closed(void *unused) {
    for (int index = 0; index < VAULTS && places[index]; index++)
        EXPECT(!can_write(places[index]));
    return unused;
}

WORKS(the_thousandth_is_closed_to_other_threads, PKEY | BOTH) {
    make_vaults(VAULTS);
    for (int index = VAULTS - 1; index >= 0; index -= 111) {
        EXPECT(*(char *)bailey_vault_open(vaults[index]) == (char)index);
        for (int other = 0; other < VAULTS; other++)
            EXPECT(can_write(places[other]) == (other == index));
        in_thread(expect_all_closed, NULL);
        bailey_vault_close(vaults[index]);
    }
    for (int index = 0; index < VAULTS; index++)
        bailey_vault_destroy(vaults[index]);
}

static void check_in_handler(int number) {
    (void)number;
    expect_all_closed(NULL);
    EXPECT(*(char *)bailey_vault_open(vaults[AT_ONCE]) == AT_ONCE);
    bailey_vault_close(vaults[AT_ONCE]);
}

static void ignore(int number) {
    (void)number;
    expect_all_closed(NULL);
}

WORKS(one_thread_opens_more_than_there_are_keys, PKEY | BOTH) {
    make_vaults(AT_ONCE + 1);
    handle(SIGUSR1, ignore, 0);
    handle(SIGUSR2, check_in_handler, 0);
    for (int index = 0; index < AT_ONCE; index++)
        EXPECT(bailey_vault_open(vaults[index]));
    in_thread(expect_all_closed, NULL);
    raise(SIGUSR1);
    raise(SIGUSR2);
    for (int closed = 0; closed < AT_ONCE; closed++) {
        for (int index = 0; index <= AT_ONCE; index++)
            EXPECT(can_write(places[index]) == (index >= closed && index < AT_ONCE));
        bailey_vault_close(vaults[closed]);
    }
    expect_all_closed(NULL);
}

static pthread_barrier_t both_hold;

static void *visit_each(void *unused) {
    pthread_barrier_wait(&both_hold);
    for (int index = AT_ONCE - 1; index > 0; index--) {
        EXPECT(bailey_vault_open(vaults[index]) && bailey_vault_open(vaults[index - 1]));
        EXPECT(*places[index] == (char)index);
        for (int other = 0; other < AT_ONCE; other++)
            EXPECT(can_write(places[other]) == (other == index || other == index - 1));
        bailey_vault_close(vaults[index]);
        bailey_vault_close(vaults[index - 1]);
    }
    expect_all_closed(NULL);
    return unused;
}

WORKS(a_second_thread_opens_what_shares_a_key, PKEY | BOTH) {
    pthread_t visitor;
    make_vaults(AT_ONCE);
    for (int index = 0; index < AT_ONCE; index++)
        EXPECT(bailey_vault_open(vaults[index]));
    EXPECT(pthread_barrier_init(&both_hold, NULL, 2) == 0 && pthread_create(&visitor, NULL, visit_each, NULL) == 0);
    pthread_barrier_wait(&both_hold);
    EXPECT(pthread_join(visitor, NULL) == 0);
    for (int closed = 0; closed < AT_ONCE; closed++) {
        for (int index = 0; index < AT_ONCE; index++)
            EXPECT(can_write(places[index]) == (index >= closed));
        bailey_vault_close(vaults[closed]);
    }
    expect_all_closed(NULL);
}

static void *use_own_vaults(void *argument) {
    int first = 2 * (int)(intptr_t)argument;
    for (int round = 0; round < 300; round++) {
        int own = first + (round % 2);
        EXPECT(bailey_vault_open(vaults[own]) && *places[own] == (char)own && can_write(places[own]));
        EXPECT(!can_write(places[(own + 1 + (round % (2 * WORKERS - 1))) % (2 * WORKERS)]));
        bailey_vault_close(vaults[own]);
    }
    return NULL;
}

WORKS(threads_take_keys_from_each_other, PKEY | BOTH) {
    pthread_t threads[WORKERS];
    make_vaults(2 * WORKERS);
    for (intptr_t index = 0; index < WORKERS; index++)
        EXPECT(pthread_create(&threads[index], NULL, use_own_vaults, (void *)index) == 0);
    for (int index = 0; index < WORKERS; index++)
        EXPECT(pthread_join(threads[index], NULL) == 0);
}
