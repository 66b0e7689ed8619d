// Far more domains than keys.
#include "suite.h"

constexpr int MANY = 300;

static char *marked_block(bailey_domain *domain, int mark) {
    return inside(domain, [=] { return static_cast<char *>(memset(allocate(100), mark, 100)); });
}

RECOVERS(hundreds_of_domains_keep_their_memory_to_themselves, ANY) {
    static bailey_domain *domains[MANY];
    static char *blocks[MANY];
    for (int index = 0; index < MANY; index++)
        blocks[index] = marked_block(domains[index] = create(), index);
    for (int index = 0; index < MANY; index++) {
        EXPECT(is_filled(blocks[index], 100, (char)index));
        EXPECT(inside(domains[index], [=] { return is_filled(blocks[index], 100, (char)index); }));
    }
    bailey_domain *intruder = create();
    for (char *block : blocks) {
        cannot_write(intruder, block);
        if (traits & STOPS_READS)
            rolls_back(intruder, BAILEY_FAULT_ACCESS, [=] { peek(block); });
    }
}

RECOVERS(sealed_domains_share_keys_too, PKEY) {
    static bailey_domain *domains[MANY];
    static char *blocks[MANY];
    for (int index = 0; index < MANY; index++)
        blocks[index] = marked_block(domains[index] = create(BAILEY_DOMAIN_SEALED), index);
    for (int index = 0; index < MANY; index++)
        EXPECT(inside(domains[index], [=] { return is_filled(blocks[index], 100, (char)index); }));
    for (bailey_domain *intruder : {create(), create(BAILEY_DOMAIN_SEALED)})
        for (char *block : blocks)
            rolls_back(intruder, BAILEY_FAULT_ACCESS, [=] { peek(block); });
}

DIES(the_program_cannot_read_a_parked_sealed_domain, PKEY, SIGABRT, "read of a sealed domain") {
    char *block = marked_block(create(BAILEY_DOMAIN_SEALED), 1);
    for (int index = 0; index < 20; index++)
        marked_block(create(BAILEY_DOMAIN_SEALED), 1);
    peek(block);
}

WORKS(a_domain_reaches_more_children_and_grants_than_there_are_keys, ANY) {
    static int zeroes = open("/dev/zero", O_RDONLY);
    struct Callback {
        long (*run)(void *);
    };
    static char *shared[30];
    bailey_domain *domain = create();
    for (char *&block : shared) {
        bailey_domain *data = create(BAILEY_DOMAIN_DATA);
        block = static_cast<char *>(memset(bailey_domain_alloc(data, 100), 'a', 100));
        EXPECT_IS(BAILEY_OK, bailey_domain_grant(domain, data, BAILEY_DOMAIN_WRITE));
    }
    inside(domain, [] {
        char *blocks[30];
        for (char *&block : blocks)
            block = marked_block(create(), 'b');
        for (int round = 0; round < 2; round++) {
            for (int index = 0; index < 30; index++) {
                opaque(reinterpret_cast<Callback *>(blocks[index]))->run = nothing;
                memcpy(shared[index], blocks[index] + 8, opaque(50));
                EXPECT_IS(50, read(zeroes, shared[(index + 15) % 30] + 50, 50));
            }
        }
    });
    for (char *block : shared)
        EXPECT(is_filled(block, 50, 'b') && is_filled(block + 50, 50, 0));
}

WORKS(busy_threads_take_turns_with_the_keys, ANY) {
    static bailey_domain *data = create(BAILEY_DOMAIN_DATA);
    static long *counts =
        static_cast<long *>(memset(bailey_domain_alloc(data, 64 * sizeof(long)), 0, 64 * sizeof(long)));
    static int started, satisfied;
    auto work = [] {
        long *count = counts + __atomic_fetch_add(&started, 1, __ATOMIC_RELAXED);
        bailey_domain *domain = create();
        EXPECT_IS(BAILEY_OK, bailey_domain_grant(domain, data, BAILEY_DOMAIN_WRITE));
        // None stops before all have had their turns.
        for (long calls = 1; __atomic_load_n(&satisfied, __ATOMIC_RELAXED) < 64; calls++) {
            EXPECT_IS(calls, inside(domain, [=] { return ++*opaque(count); }));
            if (calls == 100)
                __atomic_fetch_add(&satisfied, 1, __ATOMIC_RELAXED);
        }
    };
    pthread_t threads[64];
    for (pthread_t &thread : threads)
        thread = start_thread(work);
    for (pthread_t thread : threads)
        pthread_join(thread, nullptr);
}

static long nest(int depth) {
    long deeper = 0;
    int status = call(create(), [=] { return nest(depth + 1); }, {}, &deeper);
    return status == -ENOSPC ? depth : status == BAILEY_OK ? deeper : -1;
}

WORKS(nesting_deeper_than_the_keys_is_an_error, PKEY) {
    EXPECT(nest(0) >= 8);
}
