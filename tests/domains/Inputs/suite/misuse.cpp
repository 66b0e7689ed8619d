// Misuse gives an error, and never runs the function.
#include "suite.h"

static long must_not_run(void *) {
    diverted();
}

static void expect_refused(int error, bailey_domain *domain) {
    bailey_domain *data = create(BAILEY_DOMAIN_DATA);
    bailey_domain_fault fault = {.size = sizeof fault};
    EXPECT_IS(-error, bailey_domain_call(domain, must_not_run, nullptr, nullptr));
    EXPECT_IS(-error, bailey_domain_call_lending(domain, must_not_run, nullptr, nullptr, nullptr, 0));
    EXPECT_IS(-error, bailey_domain_call_copying(domain, must_not_run, "text", 5, nullptr));
    EXPECT_IS(-error, bailey_domain_free(domain, &forbidden));
    EXPECT_IS(-error, bailey_domain_reset(domain));
    EXPECT_IS(-error, bailey_domain_merge(domain));
    EXPECT_IS(-error, bailey_domain_grant(domain, data, BAILEY_DOMAIN_READ));
    EXPECT_IS(-error, bailey_domain_last_fault(domain, &fault));
    GIVES_NULL(error, bailey_domain_alloc(domain, 8));
    if (domain) {
        errno = 0;
        bailey_domain_destroy(domain);
        EXPECT_IS(error, errno);
    }
    bailey_domain_destroy(data);
}

WORKS(bad_handles_are_refused, ANY) {
    EXPECT_IS(-EBADF, bailey_domain_call(nullptr, must_not_run, nullptr, nullptr));
    bailey_domain *destroyed = create();
    bailey_domain_destroy(destroyed);
    bailey_domain *successor = create();
    for (uintptr_t handle : {(uintptr_t)destroyed, 0ul, 1ul, UINTPTR_MAX, (uintptr_t)&forbidden}) {
        expect_refused(EBADF, reinterpret_cast<bailey_domain *>(handle));
        GIVES_NULL(EBADF, bailey_domain_mechanism(reinterpret_cast<bailey_domain *>(handle)));
        EXPECT_IS(-EBADF, bailey_domain_grant(successor, reinterpret_cast<bailey_domain *>(handle), 0));
    }
    inside(successor, [] {});
}

WORKS(only_the_parent_may_use_a_handle, ANY) {
    bailey_domain *domain = create(), *sibling = create();
    bailey_domain *grandchild = inside(domain, [] { return create(); });
    expect_refused(EPERM, grandchild);
    inside(domain, [=] { expect_refused(EPERM, sibling), inside(grandchild, [] {}); });
    inside(sibling, [] {});
}

// The caller is not the parent, and the domain is running: both errors are true.
WORKS(a_domain_cannot_be_entered_again, ANY) {
    bailey_domain *domain = create();
    auto enter_again = [=] {
        for (int status : {bailey_domain_call(domain, must_not_run, nullptr, nullptr), bailey_domain_reset(domain)})
            EXPECT(status == -EBUSY || status == -EPERM);
        bailey_domain_destroy(domain);
    };
    inside(domain, [=] { enter_again(), inside(create(), enter_again); });
    inside(domain, [] {});
}

WORKS(bad_options_are_refused, ANY) {
    constexpr size_t size = sizeof(bailey_domain_options);
    for (bailey_domain_options options : {
             bailey_domain_options{},
             {.size = 3},
             {.size = size, .flags = 1u << 20},
             {.size = size, .stack_size = BAILEY_DOMAIN_MAX_STACK + 1},
             {.size = size, .stack_size = SIZE_MAX},
             {.size = size, .heap_limit = BAILEY_DOMAIN_MAX_HEAP + 1},
             {.size = size, .heap_limit = SIZE_MAX},
         })
        GIVES_NULL(EINVAL, bailey_domain_create(&options));
}

WORKS(structures_can_grow, ANY) {
    struct {
        bailey_domain_options options;
        long future;
    } larger = {{.size = sizeof larger}, 0};
    bailey_domain *domain = bailey_domain_create(&larger.options);
    EXPECT(domain);
    larger.future = 1;
    GIVES_NULL(EINVAL, bailey_domain_create(&larger.options));

    bailey_domain_fault fault = {.size = 0, .rollbacks = 77};
    bailey_domain_last_fault(domain, &fault);
    EXPECT_IS(77, fault.rollbacks);
}

WORKS(bad_arguments_are_refused, ANY) {
    bailey_domain *domain = create(), *data = create(BAILEY_DOMAIN_DATA);
    EXPECT_IS(-EINVAL, bailey_domain_call(data, must_not_run, nullptr, nullptr));
    EXPECT_IS(-EINVAL, bailey_domain_call(domain, nullptr, nullptr, nullptr));
    EXPECT_IS(-EINVAL, bailey_domain_grant(domain, create(), BAILEY_DOMAIN_READ));
    EXPECT_IS(-EINVAL, bailey_domain_grant(domain, data, 4));
    EXPECT(bailey_domain_call_lending(domain, must_not_run, nullptr, nullptr, nullptr, 1) < 0);
    EXPECT(bailey_domain_last_fault(domain, nullptr) < 0);

    char *block = static_cast<char *>(bailey_domain_alloc(domain, 64));
    EXPECT(bailey_domain_free(data, block) < 0 && bailey_domain_free(domain, block + 16) < 0);
    EXPECT(bailey_domain_free(domain, allocate(8)) < 0);
    EXPECT_IS(BAILEY_OK, bailey_domain_free(domain, block));
    EXPECT(bailey_domain_free(domain, block) < 0);
}

WORKS(too_many_loans_are_refused, ANY) {
    bailey_domain *domain = create();
    char *start = map_pages(BAILEY_DOMAIN_MAX_LENT / PAGE + 1);
    bailey_range loans[BAILEY_DOMAIN_MAX_LOANS + 1];
    for (bailey_range &range : loans)
        range = {start + (&range - loans) * PAGE, PAGE};
    EXPECT_IS(-E2BIG,
              bailey_domain_call_lending(domain, must_not_run, nullptr, nullptr, loans, BAILEY_DOMAIN_MAX_LOANS + 1));
    EXPECT_IS(-E2BIG, call(domain, diverted, {{start, PAGE}, {start + PAGE, BAILEY_DOMAIN_MAX_LENT}}));
    EXPECT(call(domain, diverted, {{start, 2 * PAGE}, {start + PAGE, -PAGE}}) < 0);
}

WORKS(the_program_cannot_lend_what_it_cannot_write, ANY) {
    alignas(PAGE) static const char constant[PAGE] = "constant";
    bailey_domain *domain = create();
    char *start = map_pages(4);
    EXPECT(mprotect(start + PAGE, PAGE, PROT_READ) == 0 && munmap(start + 3 * PAGE, PAGE) == 0);
    for (bailey_range range : {bailey_range{start + 3 * PAGE, PAGE},
                               {start + PAGE, PAGE},
                               {start, 3 * PAGE},
                               loan(constant),
                               {nullptr, PAGE},
                               {reinterpret_cast<void *>(-PAGE), PAGE}})
        EXPECT_IS(-EFAULT, call(domain, diverted, {range}));
    FAILS_WITH(EFAULT, read(open("/dev/zero", O_RDONLY), start + PAGE, 1));
    inside(domain, [] {});
}

WORKS(a_domain_cannot_lend_what_it_cannot_write, ANY) {
    static Pages<Bytes> page;
    static long result;
    bailey_domain *domain = create(), *data = create(BAILEY_DOMAIN_DATA);
    char *shared = static_cast<char *>(bailey_domain_alloc(data, 2 * PAGE)), *lent = map_pages(2);
    EXPECT_IS(BAILEY_OK, bailey_domain_grant(domain, data, BAILEY_DOMAIN_READ));
    auto overreach = [=] {
        bailey_domain *child = create();
        EXPECT_IS(-EFAULT, call(child, diverted, {loan(page)}));
        EXPECT_IS(-EFAULT, call(child, diverted, {{lent, 2 * PAGE}}));
        EXPECT_IS(-EFAULT, call(child, diverted, {{shared + -(uintptr_t)shared % PAGE, PAGE}}));
        EXPECT_IS(-EFAULT, bailey_domain_call(child, must_not_run, nullptr, &result));
        EXPECT_IS(-EFAULT, bailey_domain_last_fault(child, reinterpret_cast<bailey_domain_fault *>(&page)));
    };
    reinterpret_cast<bailey_domain_fault *>(&page)->size = sizeof(bailey_domain_fault);
    inside(domain, overreach, {{lent, PAGE}});
}

WORKS(running_out_of_domains_is_an_error, ANY) {
    static bailey_domain *domains[1025];
    int count = 0;
    while (count < 1025 && (domains[count] = bailey_domain_create(nullptr)))
        count++;
    EXPECT_IS(ENOSPC, errno);
    EXPECT_IS(1024, count);
    inside(domains[count - 1], [] { GIVES_NULL(ENOSPC, bailey_domain_create(nullptr)); });
    bailey_domain_destroy(domains[0]);
    inside(create(), [] { poke(allocate(8)); });
}
