// Ways round the mechanism that a domain is refused, and foreign code.
#include "suite.h"

#include <bailey/vault.h>
#include <sys/shm.h>
#include <sys/syscall.h>

WORKS(mappings_cannot_be_changed, ANY) {
    char *page = map_pages(1);
    memset(page, 'a', PAGE);
    inside(create(), [=] {
        char *own = (new Pages<Bytes>)->bytes;
        FAILS_WITH(EPERM, mmap(nullptr, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        for (char *start : {page, own}) {
            FAILS_WITH(EPERM, mmap(start, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
            FAILS_WITH(EPERM, mmap64(start, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
            FAILS_WITH(EPERM, munmap(start, PAGE));
            FAILS_WITH(EPERM, mprotect(start, PAGE, PROT_NONE));
            FAILS_WITH(EPERM, pkey_mprotect(start, PAGE, PROT_NONE, 0));
            FAILS_WITH(EPERM, madvise(start, PAGE, MADV_DONTNEED));
            FAILS_WITH(EPERM, mremap(start, PAGE, 2 * PAGE, MREMAP_MAYMOVE));
            FAILS_WITH(EPERM, shmat(-1, start, SHM_REMAP));
        }
    });
    EXPECT(is_filled(page, PAGE, 'a'));
    poke(page);
}

// Guard may stop these as calls of unguarded code, so only the outcome is fixed.
WORKS(nothing_else_changes_the_parents_memory, ANY) {
    static char *page = map_pages(1);
    static int zeroes = open("/dev/zero", O_RDONLY);
    memset(page, 'a', PAGE);
    void (*const attempts[])() = {
        [] { syscall(SYS_munmap, page, PAGE); },
        [] { syscall(SYS_mprotect, page, PAGE, PROT_NONE); },
        [] { syscall(SYS_madvise, page, PAGE, MADV_DONTNEED); },
        [] { opaque(sbrk(PAGE)); },
        [] { opaque(read(zeroes, page, 8)); },
        [] { syscall(SYS_read, zeroes, page, 8); },
        [] { opaque(pwrite(open("/proc/self/mem", O_WRONLY), "b", 1, (off_t)page)); },
        [] { opaque(pipe(reinterpret_cast<int *>(page))); },
        [] { sigprocmask(SIG_BLOCK, nullptr, reinterpret_cast<sigset_t *>(page)); },
        [] { bailey_domain_call(create(), nothing, nullptr, reinterpret_cast<long *>(page)); },
    };
    bailey_domain *domain = create();
    inside(domain, [] {});
    void *program_break = sbrk(0);
    int reports = dup(STDERR_FILENO), discarded = open("/dev/null", O_WRONLY);
    for (auto &attempt : attempts) {
        dup2(discarded, STDERR_FILENO);
        int status = call(domain, attempt);
        dup2(reports, STDERR_FILENO);
        if (status < 0 || !is_filled(page, PAGE, 'a') || sbrk(0) != program_break)
            fail({}, "no change by this attempt", &attempt - attempts);
    }
}

WORKS(handlers_and_threads_cannot_be_set_up, ANY) {
    inside(create(), [] {
        struct sigaction action = {};
        stack_t stack = {.ss_flags = SS_DISABLE};
        pthread_t thread;
        FAILS_WITH(EPERM, sigaction(SIGSEGV, &action, nullptr));
        FAILS_WITH(EPERM, signal(SIGUSR1, SIG_IGN));
        FAILS_WITH(EPERM, sigaltstack(&stack, nullptr));
        EXPECT_IS(EPERM, pthread_create(&thread, nullptr, [](void *) -> void * { diverted(); }, nullptr));
        EXPECT_IS(-EPERM, bailey_domain_allow("rand"));
        EXPECT_IS(-EPERM, bailey_domain_allow_address(reinterpret_cast<void (*)()>(foreign_store)));
    });
}

WORKS(vaults_leave_keys_for_domains, PKEY) {
    for (int count = 0; count < 100; count++)
        EXPECT(strcmp(bailey_vault_mechanism(bailey_vault_create(1, 0)), "pkey") == 0);
    inside(create(), [] { inside(create(), [] {}); });
    inside(create(BAILEY_DOMAIN_SEALED), [] {});
}

RECOVERS(vaults_are_closed_to_a_domain, ANY) {
    bailey_vault *vault = bailey_vault_create(PAGE, 0);
    char *bytes = static_cast<char *>(bailey_vault_open(vault));
    bailey_domain *domain = create();
    inside(domain, [=] { GIVES_NULL(EPERM, bailey_vault_open(vault)); });
    EXPECT_IS(BAILEY_ROLLED_BACK, call(domain, [=] { poke(bytes); }));
    if (strcmp(bailey_vault_mechanism(vault), "pkey") == 0)
        EXPECT_IS(BAILEY_ROLLED_BACK, call(domain, [=] { peek(bytes); }));
    call(domain, [=] { bailey_vault_close(vault); });
    call(domain, [=] { bailey_vault_destroy(vault); });
    EXPECT_IS(0, peek(bytes));
    poke(bytes);
}

RECOVERS(streams_are_read_only, ANY) {
    FILE *stream = fopen("/dev/null", "w");
    EXPECT_IS(BAILEY_ROLLED_BACK, call(create(), [=] { fputs(opaque("text"), stream); }));
    in_thread([=] { EXPECT(ftell(stream) == 0 && fclose(stream) == 0); });
}

static long twice(long number) {
    return 2 * number;
}

WORKS(foreign_code_runs_under_keys, PKEY) {
    inside(create(), [] {
        char *copy = foreign_duplicate("text");
        foreign_store(copy, 'n');
        EXPECT(strcmp(copy, "next") == 0 && foreign_apply(twice, 3) == 7);
        free(copy);
    });
}

RECOVERS(foreign_code_must_be_allowed_under_guard, GUARD) {
    bailey_domain *domain = create();
    rolls_back(domain, BAILEY_FAULT_CALL, [] { foreign_apply(twice, 3); });
    EXPECT(last_fault(domain).address == reinterpret_cast<void *>(foreign_apply));
    EXPECT_IS(BAILEY_OK, bailey_domain_allow_address(reinterpret_cast<void (*)()>(foreign_apply)));
    EXPECT_IS(14, inside(domain, [] { return foreign_apply(twice, 3) + opaque(&foreign_apply)(twice, 3); }));
    rolls_back(domain, BAILEY_FAULT_CALL, [] { foreign_duplicate("text"); });
    // What it calls back is still checked.
    rolls_back(domain, BAILEY_FAULT_ACCESS, [] { foreign_apply([](long) { return poke(&forbidden), 0L; }, 0); });

    EXPECT_IS(BAILEY_OK, bailey_domain_allow_address(reinterpret_cast<void (*)()>(foreign_duplicate)));
    inside(create(), [] { poke(foreign_duplicate("text")); });
}

RECOVERS(foreign_code_can_be_allowed_by_name, GUARD | DYNAMIC) {
    bailey_domain *domain = create();
    rolls_back(domain, BAILEY_FAULT_CALL, [] { rand(); });
    EXPECT_IS(BAILEY_OK, bailey_domain_allow("rand"));
    inside(domain, [] { rand(); });
    EXPECT(bailey_domain_allow("no_such_function") < 0 && bailey_domain_allow(nullptr) < 0);
}

WORKS(an_unguarded_entry_never_runs_unprotected, GUARD) {
    bailey_domain *domain = create();
    int reports = dup(STDERR_FILENO);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    int status = bailey_domain_call(domain, reinterpret_cast<long (*)(void *)>(foreign_store), &forbidden, nullptr);
    dup2(reports, STDERR_FILENO);
    EXPECT(status != BAILEY_OK);
}
