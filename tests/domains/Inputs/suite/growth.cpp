// Memory, mappings and descriptors stay flat.
#include "faults.h"

struct Usage {
    long resident_pages, mappings;
    int descriptor;
};

static Usage measure() {
    Usage usage = {0, 0, lowest_free_descriptor()};
    FILE *sizes = fopen("/proc/self/statm", "r"), *maps = fopen("/proc/self/maps", "r");
    EXPECT(sizes && maps && fscanf(sizes, "%*d %ld", &usage.resident_pages) == 1);
    for (int letter; (letter = getc_unlocked(maps)) != EOF;)
        usage.mappings += letter == '\n';
    fclose(sizes), fclose(maps);
    return usage;
}

// The kernel counts resident pages in batches, so they get an allowance.
template <typename F> static void expect_flat(int rounds, F round, Place place = {}) {
    for (int warming = 0; warming < 20; warming++)
        round();
    Usage before = measure();
    for (int index = 0; index < rounds; index++)
        round();
    Usage after = measure();
    if (after.resident_pages - before.resident_pages > 128)
        fail(place, "no more resident pages", after.resident_pages - before.resident_pages);
    if (after.mappings - before.mappings > 4 || after.descriptor != before.descriptor)
        fail(place, "no more mappings or descriptors", after.mappings - before.mappings);
}

static void work() {
    Session local;
    opaque(&local)->change();
    opaque(new Session)->change();
    memset(allocate(20 * KIB), 1, 20 * KIB);
}

RECOVERS(rollbacks_leak_nothing, ANY) {
    static Pages<Session> lent;
    bailey_domain *domain = create();
    expect_flat(600, [=] {
        undone(domain, [] { work(), lent.change(), dup(STDERR_FILENO); }, {loan(lent)});
        rolls_back(domain, BAILEY_FAULT_SIGNAL, [] { work(), peek(nullptr); });
    });
}

RECOVERS(escaping_exceptions_leak_nothing, ANY) {
    bailey_domain *domain = create();
    expect_flat(300, [=] { rolls_back(domain, BAILEY_FAULT_ESCAPE, [] { throw Bytes(); }); });
}

WORKS(transient_calls_leak_nothing, ANY) {
    bailey_domain *domain = create(BAILEY_DOMAIN_TRANSIENT);
    expect_flat(600, [=] { inside(domain, work); });
}

RECOVERS(short_lived_domains_leak_nothing, ANY) {
    expect_flat(100, [] {
        bailey_domain *domain = create();
        undone(domain, [] {
            bailey_domain *child = create();
            inside(child, work);
            EXPECT_IS(BAILEY_OK, bailey_domain_merge(child));
        });
        inside(domain, [] { work(), inside(create(), work); });
        bailey_domain_destroy(domain);
    });
}

RECOVERS(short_lived_threads_leak_nothing, ANY) {
    bailey_domain *domain = create();
    expect_flat(200,
                [=] { in_thread([=] { rolls_back(domain, BAILEY_FAULT_SIGNAL, [] { work(), peek(nullptr); }); }); });
}

WORKS(heaps_are_made_lazily_and_given_back, ANY) {
    inside(create(), work);
    long before = measure().resident_pages;
    bailey_domain *domain = create_with({.stack_size = BAILEY_DOMAIN_MAX_STACK, .heap_limit = BAILEY_DOMAIN_MAX_HEAP});
    inside(domain, work);
    EXPECT(measure().resident_pages - before < 256);
    inside(domain, [] { memset(allocate(8 * MIB), 1, 8 * MIB); });
    EXPECT(measure().resident_pages - before > 1024);
    bailey_domain_destroy(domain);
    EXPECT(measure().resident_pages - before < 256);
}
