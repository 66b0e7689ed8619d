// Persistent, transient, data, sealed and scrubbed domains, and the limit on rollbacks.
#include "suite.h"

static char *block_in(bailey_domain *domain, char value) {
    char *block = static_cast<char *>(bailey_domain_alloc(domain, 64));
    EXPECT(block);
    return static_cast<char *>(memset(block, value, 64));
}

static void cannot_read(bailey_domain *domain, const char *address, Place place = {}) {
    rolls_back(domain, BAILEY_FAULT_ACCESS, [=] { peek(address); }, {}, place);
}

WORKS(a_call_passes_its_argument_and_result, ANY) {
    bailey_domain *domain = bailey_domain_create(nullptr);
    EXPECT(domain && !bailey_domain_current() && strcmp(bailey_domain_mechanism(domain), mechanism) == 0);
    long argument = INT64_MIN + 1, result = 0;
    auto negate = [](void *number) { return -*static_cast<long *>(number); };
    EXPECT_IS(BAILEY_OK, bailey_domain_call(domain, negate, &argument, &result));
    EXPECT_IS(INT64_MAX, result);
    EXPECT_IS(BAILEY_OK, bailey_domain_call(domain, negate, &argument, nullptr));
    EXPECT(inside(domain, [] { return bailey_domain_current(); }) == domain);
    EXPECT(last_fault(domain).cause == BAILEY_FAULT_NONE && last_fault(domain).rollbacks == 0);
}

RECOVERS(the_last_fault_says_why, ANY) {
    bailey_domain *domain = create();
    cannot_write(domain, &forbidden);
    EXPECT(last_fault(domain).address == &forbidden);
    rolls_back(domain, BAILEY_FAULT_SIGNAL, [] { peek(reinterpret_cast<char *>(24)); });
    EXPECT(last_fault(domain).address == reinterpret_cast<char *>(24) && last_fault(domain).signal == SIGSEGV);
    rolls_back(domain, BAILEY_FAULT_HEAP, [] { free(opaque(&forbidden)); });
    inside(domain, [] {});
    bailey_domain_fault fault = last_fault(domain);
    EXPECT(fault.cause == BAILEY_FAULT_HEAP && fault.address == &forbidden && !fault.signal && fault.rollbacks == 3);
}

WORKS(a_persistent_heap_lasts_until_reset, ANY) {
    bailey_domain *domain = create_with({.heap_limit = MIB});
    char *counter = inside(domain, [] { return static_cast<char *>(calloc(600, KIB)); });
    for (int round = 1; round < 5; round++)
        EXPECT_IS(round, inside(domain, [=] { return EXPECT(!allocate(600 * KIB)), ++*counter; }));
    EXPECT_IS(BAILEY_OK, bailey_domain_reset(domain));
    EXPECT(inside(domain, [] { return allocate(600 * KIB); }) && last_fault(domain).rollbacks == 0);
}

WORKS(a_transient_heap_lasts_for_one_call, ANY) {
    bailey_domain *domain = create_with({.flags = BAILEY_DOMAIN_TRANSIENT, .heap_limit = MIB});
    char *input = block_in(domain, 'i');
    inside(domain, [=] { EXPECT(allocate(64) != input && is_filled(input, 64, 'i')); });
    for (int round = 0; round < 20; round++)
        inside(domain, [] { EXPECT(allocate(600 * KIB) && create()); });
}

static NOINLINE void use_stack(size_t size) {
    char frame[KIB];
    poke(frame);
    if (size > KIB)
        use_stack(size - KIB);
    peek(frame);
}

RECOVERS(the_stack_has_the_size_asked_for, ANY) {
    for (size_t asked : {0ul, 64 * KIB + 1, 2 * MIB}) {
        size_t size = asked ? asked : 256 * KIB;
        bailey_domain *domain = create_with({.stack_size = asked});
        inside(domain, [=] { use_stack(size * 3 / 4); });
        rolls_back(domain, BAILEY_FAULT_STACK, [=] { use_stack(size * 2); });
    }
}

RECOVERS(siblings_cannot_write_each_other, ANY) {
    bailey_domain *first = create(), *second = create();
    char *block = block_in(first, 'a');
    cannot_write(second, block);
    cannot_write(second, inside(first, [] { return __builtin_frame_address(0); }));
    rolls_back(second, BAILEY_FAULT_HEAP, [=] { free(block); });
    EXPECT(is_filled(block, 64, 'a'));
}

RECOVERS(siblings_cannot_read_each_other, STOPS_READS) {
    cannot_read(create(), block_in(create(), 'a'));
    cannot_read(create(), block_in(create(BAILEY_DOMAIN_DATA), 'a'));
}

RECOVERS(grants_open_a_data_domain, ANY) {
    bailey_domain *data = create(BAILEY_DOMAIN_DATA), *writer = create(), *reader = create();
    char *block = block_in(data, 'a');
    cannot_write(writer, block);
    EXPECT_IS(BAILEY_OK, bailey_domain_grant(writer, data, BAILEY_DOMAIN_WRITE));
    EXPECT_IS(BAILEY_OK, bailey_domain_grant(reader, data, BAILEY_DOMAIN_READ));
    inside(writer, [=] { poke(block, peek(block) + 1); });
    cannot_write(reader, block);
    EXPECT_IS('b', inside(reader, [=] { return peek(block); }));

    // A rollback undoes neither the write nor the grant.
    undone(writer, [=] { poke(block, 'c'); });
    EXPECT_IS('c', inside(writer, [=] { return peek(block); }));

    EXPECT_IS(BAILEY_OK, bailey_domain_grant(writer, data, BAILEY_DOMAIN_READ));
    cannot_write(writer, block);
    EXPECT_IS(BAILEY_OK, bailey_domain_grant(reader, data, 0));
    if (traits & STOPS_READS)
        cannot_read(reader, block);
}

RECOVERS(a_grant_ends_with_either_domain, ANY) {
    bailey_domain *data = create(BAILEY_DOMAIN_DATA), *writer = create();
    EXPECT_IS(BAILEY_OK, bailey_domain_grant(writer, data, BAILEY_DOMAIN_WRITE));
    bailey_domain_destroy(data);
    data = create(BAILEY_DOMAIN_DATA);
    cannot_write(writer, block_in(data, 'a'));

    EXPECT_IS(BAILEY_OK, bailey_domain_grant(writer, data, BAILEY_DOMAIN_WRITE));
    bailey_domain_destroy(writer);
    cannot_write(writer = create(), block_in(data, 'a'));

    char *merged = block_in(data, 'a');
    EXPECT_IS(BAILEY_OK, bailey_domain_grant(writer, data, BAILEY_DOMAIN_WRITE));
    EXPECT_IS(BAILEY_OK, bailey_domain_merge(data));
    cannot_write(writer, merged);
}

RECOVERS(a_grant_can_be_passed_on_but_not_widened, ANY) {
    bailey_domain *data = create(BAILEY_DOMAIN_DATA), *domain = create();
    char *block = block_in(data, 'a');
    bailey_domain *child = inside(domain, [] { return create(); });
    auto pass_on = [=](unsigned rights) {
        return inside(domain, [=] { return bailey_domain_grant(child, data, rights); });
    };
    EXPECT_IS(-EPERM, pass_on(BAILEY_DOMAIN_READ));
    EXPECT_IS(BAILEY_OK, bailey_domain_grant(domain, data, BAILEY_DOMAIN_READ));
    EXPECT_IS(-EPERM, pass_on(BAILEY_DOMAIN_WRITE));
    EXPECT_IS(BAILEY_OK, bailey_domain_grant(domain, data, BAILEY_DOMAIN_WRITE));
    inside(domain, [=] { cannot_write(child, block); });
    EXPECT_IS(BAILEY_OK, pass_on(BAILEY_DOMAIN_WRITE));
    inside(domain, [=] { inside(child, [=] { poke(block); }); });

    // Otherwise a domain could keep a right by way of its child.
    EXPECT_IS(BAILEY_OK, bailey_domain_grant(domain, data, 0));
    inside(domain, [=] { cannot_write(child, block); });
}

static char *seal_a_secret(bailey_domain *sealed) {
    return inside(sealed, [] { return strcpy(allocate(7), "secret"); });
}

RECOVERS(a_sealed_domain_talks_through_loans_and_data_domains, PKEY) {
    static Pages<Bytes> page;
    bailey_domain *sealed = create(BAILEY_DOMAIN_SEALED), *data = create(BAILEY_DOMAIN_DATA);
    char *secret = seal_a_secret(sealed), *shared = block_in(data, 0);
    EXPECT_IS(BAILEY_OK, bailey_domain_grant(sealed, data, BAILEY_DOMAIN_WRITE));
    inside(sealed, [=] { *shared = secret[0], page.bytes[0] = secret[1]; }, {loan(page)});
    EXPECT(*shared == 's' && page.bytes[0] == 'e');
    cannot_read(create(), secret);
    undone(sealed, [] { poke(page.bytes); }, {loan(page)});
    EXPECT_IS('e', page.bytes[0]);
}

WORKS(a_sealed_domain_refuses_its_parent, PKEY) {
    bailey_domain *sealed = create(BAILEY_DOMAIN_SEALED);
    char *secret = seal_a_secret(sealed);
    GIVES_NULL(EPERM, bailey_domain_alloc(sealed, 8));
    EXPECT_IS(-EPERM, bailey_domain_free(sealed, secret));
    EXPECT_IS(-EPERM, bailey_domain_merge(sealed));
    EXPECT_IS(-EFAULT, call(create(), diverted, {{secret - (uintptr_t)secret % PAGE, PAGE}}));
    FAILS_WITH(EFAULT, write(STDERR_FILENO, secret, 6));
    in_thread([=] { FAILS_WITH(EFAULT, write(STDERR_FILENO, secret, 6)); });
    EXPECT(inside(sealed, [=] { return strcmp(secret, "secret") == 0; }));
}

DIES(the_program_cannot_read_a_sealed_heap, PKEY, SIGABRT, "bailey: domain: ") {
    peek(seal_a_secret(create(BAILEY_DOMAIN_SEALED)));
}

DIES(the_program_cannot_read_a_sealed_local, PKEY, SIGABRT, "bailey: domain: ") {
    peek(inside(create(BAILEY_DOMAIN_SEALED), [] {
        char local[64];
        return strcpy(opaque(local + 0), "secret");
    }));
}

// The thread had every right to the key while an ordinary domain held it.
WORKS(a_reused_key_opens_no_sealed_domain, PKEY) {
    Latch used, sealed;
    bailey_domain *earlier = create();
    char *secret = nullptr;
    auto bystander = [&] {
        block_in(earlier, 'a');
        used.open(), sealed.wait();
        FAILS_WITH(EFAULT, write(STDERR_FILENO, secret, 6));
    };
    pthread_t thread = start_thread(bystander);
    used.wait();
    bailey_domain_destroy(earlier);
    secret = seal_a_secret(create(BAILEY_DOMAIN_SEALED));
    sealed.open();
    pthread_join(thread, nullptr);
}

RECOVERS(a_sealed_domain_is_closed_to_its_parent_domain_and_its_child, PKEY) {
    rolls_back(create(), BAILEY_FAULT_ACCESS, [] { peek(seal_a_secret(create(BAILEY_DOMAIN_SEALED))); });
    inside(create(BAILEY_DOMAIN_SEALED), [] {
        auto read = [](void *secret) -> long { return peek(secret); };
        EXPECT_IS(BAILEY_ROLLED_BACK, bailey_domain_call(create(), read, allocate(8), nullptr));
    });
}

struct Traces {
    char *small, *large, *local, *frame;
};

static NOINLINE void leave_traces(Traces *traces) {
    char local[PAGE];
    *traces = {allocate(64), allocate(300 * KIB), local, static_cast<char *>(__builtin_frame_address(0)) - 20 * KIB};
    for (char *place : {traces->small, traces->large, traces->local, traces->frame})
        memset(opaque(place), 's', 64);
}

// The next call looks where the last one left its data. It goes deeper than that, so as not to trample it.
static bool traces_survive(unsigned flags, void (*empty)(bailey_domain *&)) {
    static Pages<Traces> traces;
    bailey_domain *domain = create(flags);
    inside(domain, [] { leave_traces(&traces); }, {loan(traces)});
    empty(domain);
    bool found = inside(domain, [] {
        allocate(64), allocate(300 * KIB);
        bool any = false;
        for (char *place : {traces.small, traces.large, traces.local, traces.frame})
            any |= peek(place + 8) == 's';
        return any;
    });
    bailey_domain_destroy(domain);
    return found;
}

RECOVERS(scrubbing_leaves_no_trace, ANY) {
    auto keep = [](bailey_domain *&) {};
    EXPECT(traces_survive(BAILEY_DOMAIN_SCRUB, keep));
    EXPECT(!traces_survive(BAILEY_DOMAIN_SCRUB | BAILEY_DOMAIN_TRANSIENT, keep));
    EXPECT(!traces_survive(BAILEY_DOMAIN_SCRUB, [](bailey_domain *&domain) { undone(domain, [] {}); }));
    EXPECT(!traces_survive(BAILEY_DOMAIN_SCRUB, [](bailey_domain *&domain) { bailey_domain_reset(domain); }));
}

WORKS(a_new_domain_inherits_no_data, ANY) {
    bailey_domain *domain = create(BAILEY_DOMAIN_SCRUB);
    block_in(domain, 's');
    bailey_domain_destroy(domain);
    EXPECT(is_filled(bailey_domain_alloc(create(), 64), 64, 0));
}

DIES(one_rollback_too_many_ends_the_process, ANY, SIGABRT, "survived three") {
    handle(SIGABRT, [](int) { diverted(); });
    bailey_domain *domain = create_with({.rollback_limit = 3});
    for (int round = 0; round < 3; round++) {
        undone(domain, [] {});
        EXPECT_IS(BAILEY_OK, bailey_domain_reset(domain));
    }
    fputs("survived three", stderr);
    undone(domain, [] {});
}
