#include "suite.h"

static Pages<Bytes> page, other_page;
static thread_local Pages<Bytes> thread_page;

RECOVERS(any_writable_memory_can_be_lent, ANY) {
    bailey_domain *domain = create(), *sibling = create(), *data = create(BAILEY_DOMAIN_DATA);
    Pages<Bytes> local;
    auto page_in = [](bailey_domain *owner) {
        return reinterpret_cast<char *>((uintptr_t)bailey_domain_alloc(owner, 2 * PAGE) / PAGE * PAGE + PAGE);
    };
    for (char *start : {page.bytes, thread_page.bytes, local.bytes, (new Pages<Bytes>)->bytes, map_pages(1),
                        page_in(sibling), page_in(data)}) {
        inside(domain, [=] { memset(start, 'a', PAGE); }, {{start, PAGE}});
        EXPECT(is_filled(start, PAGE, 'a'));
        undone(domain, [=] { memset(start, 'b', PAGE); }, {{start, PAGE}});
        EXPECT(is_filled(start, PAGE, 'a'));
        cannot_write(domain, start);
        poke(start);
    }
}

RECOVERS(lent_variables_can_be_written_by_name, ANY) {
    bailey_domain *domain = create();
    inside(domain, [] { page.bytes[5] = thread_page.bytes[6] = 1; }, {loan(page), loan(thread_page)});
    undone(domain, [] { page.bytes[5] = thread_page.bytes[6] = 2; }, {loan(page), loan(thread_page)});
    EXPECT(page.bytes[5] == 1 && thread_page.bytes[6] == 1);
}

RECOVERS(lending_leaves_a_siblings_rights_alone, ANY) {
    bailey_domain *domain = create(), *owner = create();
    char *start = inside(owner, [] { return (new Pages<Bytes>)->bytes; });
    inside(domain, [=] { poke(start); }, {{start, PAGE}});
    inside(owner, [=] { poke(start); });
    cannot_write(domain, start);
}

WORKS(libc_and_the_kernel_can_write_a_loan, ANY) {
    int zeroes = open("/dev/zero", O_RDONLY);
    auto fill = [=] {
        memset(page.bytes, 'x', opaque(PAGE));
        EXPECT_IS(100, read(zeroes, page.bytes, 100));
        strcpy(page.bytes, opaque("one"));
        strcat(page.bytes, opaque(" two"));
        sprintf(page.bytes + 7, " %d", opaque(3));
        snprintf(page.bytes + PAGE - 4, 4, "%d", opaque(12345));
    };
    inside(create(), fill, {loan(page)});
    EXPECT(strcmp(page.bytes, "one two 3") == 0 && strcmp(page.bytes + PAGE - 4, "123") == 0);
}

RECOVERS(the_most_loans_are_all_restored, ANY) {
    char *pages = map_pages(2 * BAILEY_DOMAIN_MAX_LOANS);
    bailey_range loans[BAILEY_DOMAIN_MAX_LOANS];
    for (size_t index = 0; index < BAILEY_DOMAIN_MAX_LOANS; index++)
        loans[index] = {pages + 2 * (index * 37 % BAILEY_DOMAIN_MAX_LOANS) * PAGE, PAGE};
    auto fill = [&] {
        for (bailey_range range : loans)
            memset(range.start, 'x', range.size);
        poke(pages + PAGE);
    };
    bailey_domain *domain = create();
    EXPECT_IS(BAILEY_ROLLED_BACK, bailey_domain_call_lending(domain, enter<decltype(fill)>, &fill, nullptr, loans,
                                                             BAILEY_DOMAIN_MAX_LOANS));
    EXPECT(last_fault(domain).address == pages + PAGE && is_filled(pages, 2 * BAILEY_DOMAIN_MAX_LOANS * PAGE, 0));
}

RECOVERS(the_largest_loan_is_restored, ANY) {
    char *start = map_pages(BAILEY_DOMAIN_MAX_LENT / PAGE), *last = start + BAILEY_DOMAIN_MAX_LENT - 1;
    *start = *last = 'a';
    undone(create(), [=] { poke(start), poke(last); }, {{start, BAILEY_DOMAIN_MAX_LENT}});
    EXPECT(*start == 'a' && *last == 'a');
}

RECOVERS(loans_may_touch_and_overlap, ANY) {
    bailey_domain *domain = create();
    char *start = map_pages(3);
    auto fill = [=] { memset(start, 'x', opaque(3 * PAGE)); };
    undone(domain, fill, {{start + PAGE, 2 * PAGE}, {start, 2 * PAGE}, {start, PAGE}});
    EXPECT(is_filled(start, 3 * PAGE, 0));
    inside(domain, fill, {{start + 2 * PAGE, PAGE}, {start, PAGE}, {start + PAGE, PAGE}});
    EXPECT(is_filled(start, 3 * PAGE, 'x'));
    cannot_write(domain, start + PAGE);
}

RECOVERS(a_write_cannot_bridge_two_loans, ANY) {
    char *start = map_pages(3);
    rolls_back(create(), BAILEY_FAULT_ACCESS, [=] { memset(start, 'x', opaque(3 * PAGE)); },
               {{start, PAGE}, {start + 2 * PAGE, PAGE}});
    EXPECT(is_filled(start, 3 * PAGE, 0));
}

RECOVERS(an_empty_loan_lends_nothing, ANY) {
    bailey_domain *domain = create();
    inside(domain, [] {}, {{nullptr, 0}});
    cannot_write(domain, page.bytes, {{page.bytes, 0}});
}

RECOVERS(the_list_of_loans_may_itself_be_lent, ANY) {
    struct List {
        bailey_range loans[2];
    };
    static Pages<List> list;
    list.loans[0] = loan(list);
    list.loans[1] = loan(page);
    auto redirect = [](void *) -> long {
        poke(page.bytes);
        list.loans[1] = loan(other_page);
        return poke(other_page.bytes), 0;
    };
    EXPECT_IS(BAILEY_ROLLED_BACK, bailey_domain_call_lending(create(), redirect, nullptr, nullptr, list.loans, 2));
    EXPECT(list.loans[1].start == &page && page.bytes[0] == 0 && other_page.bytes[0] == 0);
}

RECOVERS(a_loan_is_for_one_domain, ANY) {
    auto nest = [] {
        cannot_write(create(), page.bytes);
        poke(page.bytes);
    };
    inside(create(), nest, {loan(page)});
}

RECOVERS(a_loan_can_be_lent_on, ANY) {
    auto nest = [] {
        bailey_domain *child = create();
        poke(page.bytes, 'a');
        undone(child, [] { poke(page.bytes, 'b'); }, {loan(page)});
        EXPECT_IS('a', peek(page.bytes));
        inside(child, [] { poke(page.bytes, 'c'); }, {loan(page)});
        EXPECT_IS('c', peek(page.bytes));
        poke(page.bytes + 1);
    };
    undone(create(), nest, {loan(page)});
    EXPECT(is_filled(&page, PAGE, 0));
}

template <typename Word> static void expect_exact_bounds(bailey_domain *domain) {
    constexpr size_t first = 21, size = 19;
    for (size_t at = first - sizeof(Word); at <= first + size; at++) {
        memset(page.bytes, 0, 64);
        auto store = [=] {
            Word word = ~Word();
            memcpy(page.bytes + at, &word, sizeof word);
        };
        bool fits = at >= first && at + sizeof(Word) <= first + size;
        EXPECT_IS(fits ? BAILEY_OK : BAILEY_ROLLED_BACK, call(domain, store, {{page.bytes + first, size}}));
        EXPECT(fits ? is_filled(page.bytes + at, sizeof(Word), -1) : is_filled(page.bytes, 64, 0));
    }
}

RECOVERS(loans_are_exact_to_the_byte, ANY) {
    bailey_domain *domain = create();
    expect_exact_bounds<uint8_t>(domain);
    expect_exact_bounds<uint16_t>(domain);
    expect_exact_bounds<uint32_t>(domain);
    expect_exact_bounds<uint64_t>(domain);
    expect_exact_bounds<unsigned __int128>(domain);
}

// Each writes exactly `size` bytes, which must fit a loan of that size and no smaller one.
RECOVERS(bulk_writes_are_exact_to_the_byte, ANY) {
    constexpr size_t size = 40;
    static const char *text = opaque("123456789 123456789 123456789 123456789");
    static int zeroes = open("/dev/zero", O_RDONLY);
    void (*const writers[])(char *) = {
        [](char *to) { memset(to, 1, size); },
        [](char *to) { memmove(to, text, opaque(size)); },
        [](char *to) { strcpy(to, text); },
        [](char *to) { opaque(stpcpy(to, text)); },
        [](char *to) { strncpy(to, "", opaque(size)); },
        [](char *to) { *to = 0, strcat(opaque(to), text); },
        [](char *to) { *to = 0, strncat(opaque(to), text, 100); },
        [](char *to) { sprintf(to, "%39d", 1); },
        [](char *to) { snprintf(to, size, "%*d", opaque(100), 1); },
        [](char *to) { poke(read(zeroes, to, size) < 0 ? &forbidden : to + size - 1, 0); }, // keys give EFAULT
        [](char *to) {
            for (size_t index = 0, end = opaque(size); index < end; index++)
                to[index] = (char)index;
        },
        [](char *to) {
            for (size_t index = opaque(size); index-- > 0;)
                to[index] = (char)index;
        },
        [](char *to) {
            for (const char *from = text; (*to++ = *from++);) {
            }
        },
    };
    bailey_domain *domain = create();
    char *start = page.bytes + 3;
    for (auto writer : writers) {
        memset(page.bytes, '.', 64);
        rolls_back(domain, BAILEY_FAULT_ACCESS, [=] { writer(start); }, {{start, size - 1}});
        EXPECT(is_filled(page.bytes, 64, '.'));
        inside(domain, [=] { writer(start); }, {{start, size}});
        EXPECT(start[size - 1] != '.' && start[size] == '.');
    }
}

// These write as much as their type says, with no count.
RECOVERS(libc_results_cannot_overflow_a_loan, ANY) {
    bailey_domain *domain = create();
    void (*const writers[])(void *) = {
        [](void *to) { clock_gettime(CLOCK_REALTIME, static_cast<timespec *>(to)); },
        [](void *to) { strtol(opaque("1"), static_cast<char **>(to), 10); },
        [](void *to) { sscanf("-1", "%ld", static_cast<long *>(to)); },
        [](void *to) { sscanf("long word", "%s", static_cast<char *>(to)); },
        [](void *to) { sscanf("long word", "%8c", static_cast<char *>(to)); },
        [](void *to) { snprintf(nullptr, 0, "%ln", static_cast<long *>(to)); },
        [](void *to) { sigfillset(static_cast<sigset_t *>(to)); },
        [](void *to) { sigprocmask(SIG_BLOCK, nullptr, static_cast<sigset_t *>(to)); },
        [](void *to) { opaque(pipe(static_cast<int *>(to))); },
        [](void *to) { opaque(posix_memalign(static_cast<void **>(to), 64, 64)); },
    };
    for (auto &writer : writers) {
        memset(page.bytes, '.', 256);
        call(domain, [&] { writer(page.bytes); }, {{page.bytes, 2}});
        if (!is_filled(page.bytes + 2, 254, '.'))
            fail({}, "no write beyond the loan by this writer", &writer - writers);
    }
}

RECOVERS(only_the_lent_field_can_be_written, ANY) {
    struct Request {
        int method, length, privilege;
    } request = {1, 2, 3};
    Request *place = opaque(&request);
    bailey_domain *domain = create();
    inside(domain, [=] { place->method = 4, place->privilege = 5; }, {loan(request.method), loan(request.privilege)});
    rolls_back(domain, BAILEY_FAULT_ACCESS, [=] { place->method = 6, place->length = 7, place->privilege = 8; },
               {loan(request.method), loan(request.privilege)});
    EXPECT(place->method == 4 && place->length == 2 && place->privilege == 5);
}

RECOVERS(a_loan_may_start_and_end_within_pages, ANY) {
    bailey_domain *domain = create();
    char *pages = map_pages(4), *start = pages + PAGE - 2500;
    for (size_t size : {size_t{2503}, 2500 + PAGE + 3000}) {
        memset(pages, 0, 4 * PAGE);
        undone(domain, [=] { memset(start, 'x', opaque(size)); }, {{start, size}});
        rolls_back(domain, BAILEY_FAULT_ACCESS, [=] { memset(start, 'x', opaque(size + 1)); }, {{start, size}});
        rolls_back(domain, BAILEY_FAULT_ACCESS, [=] { memset(start - 1, 'x', opaque(size)); }, {{start, size}});
        EXPECT(is_filled(pages, 4 * PAGE, 0));
        inside(domain, [=] { memcpy(start, memset(allocate(size), 'y', size), opaque(size)); }, {{start, size}});
        EXPECT(is_filled(start, size, 'y') && !start[-1] && !start[size]);
    }
}

RECOVERS(a_store_across_a_page_is_judged_whole, ANY) {
    char *boundary = map_pages(2) + PAGE;
    auto store = [=] { *opaque(reinterpret_cast<uint64_t *>(boundary - 4)) = ~uint64_t(); };
    bailey_domain *domain = create();
    for (bailey_range part :
         {bailey_range{boundary, 100}, {boundary - 100, 100}, {boundary - 4, 7}, {boundary - PAGE, PAGE + 3}})
        rolls_back(domain, BAILEY_FAULT_ACCESS, store, {part});
    EXPECT(is_filled(boundary - PAGE, 2 * PAGE, 0));
    inside(domain, store, {{boundary - 4, 8}});
    EXPECT(is_filled(boundary - 4, 8, -1));
}

RECOVERS(repeated_stores_stop_at_the_end_of_a_loan, PKEY) {
    auto fill = [](size_t count) {
        return [=] {
            void *to = page.bytes + 8;
            size_t left = count;
            __asm__ volatile("rep stosl" : "+D"(to), "+c"(left) : "a"(0x78787878) : "memory");
        };
    };
    bailey_domain *domain = create();
    rolls_back(domain, BAILEY_FAULT_ACCESS, fill(101), {{page.bytes + 8, 403}});
    EXPECT(is_filled(&page, PAGE, 0));
    inside(domain, fill(100), {{page.bytes + 8, 403}});
    EXPECT(is_filled(page.bytes + 8, 400, 'x') && !page.bytes[408]);
}

WORKS(another_thread_may_write_beside_a_loan, ANY) {
    static struct {
        volatile long lent, counted;
    } pair;
    static volatile bool finished;
    long made = 0;
    auto count = [&] {
        for (; !finished; made++)
            pair.counted = pair.counted + 1;
    };
    pthread_t thread = start_thread(count);
    bailey_domain *domain = create();
    for (int round = 0; round < 300; round++)
        inside(domain, [] { pair.lent = pair.lent + 1; }, {loan(pair.lent)});
    finished = true;
    pthread_join(thread, nullptr);
    EXPECT(pair.lent == 300 && pair.counted == made);
}

RECOVERS(a_small_loan_may_hold_a_callback, ANY) {
    struct Handler {
        int count;
        long (*run)(void *);
    } handler = {0, nullptr};
    Handler *place = opaque(&handler);
    bailey_domain *domain = create();
    inside(domain, [=] { place->run = nothing; }, {loan(handler)});
    undone(domain, [=] { place->run = [](void *) -> long { diverted(); }; }, {loan(handler)});
    EXPECT_IS(0, opaque(place)->run(nullptr));
}

RECOVERS(a_refused_call_lends_nothing, ANY) {
    bailey_domain *domain = create();
    char *read_only = map_pages(1);
    EXPECT_IS(0, mprotect(read_only, PAGE, PROT_READ));
    EXPECT_IS(-EFAULT, call(domain, diverted, {loan(page), {read_only, PAGE}}));
    cannot_write(domain, page.bytes);
}

RECOVERS(a_loan_may_vanish_with_the_domains_child, ANY) {
    bailey_domain *domain = create();
    bailey_domain *child = inside(domain, [] { return create(); });
    auto *owned = inside(domain, [=] { return inside(child, [] { return new Pages<Bytes>; }); });
    undone(domain, [=] { poke(owned), bailey_domain_destroy(child); }, {loan(*owned)});
}
