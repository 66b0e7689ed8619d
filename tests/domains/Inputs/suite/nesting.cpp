#include "suite.h"

RECOVERS(a_child_reads_its_parent_and_cannot_write_it, ANY) {
    bailey_domain *outer = create();
    inside(outer, [=] {
        char local[8] = "l", *block = strcpy(allocate(8), "b"), *on_stack = opaque(local + 0);
        bailey_domain *child = create();
        EXPECT_IS('l' + 'b', inside(child, [=] { return peek(on_stack) + peek(block); }));
        cannot_write(child, on_stack);
        cannot_write(child, block);
        rolls_back(child, BAILEY_FAULT_HEAP, [=] { free(block); });
        EXPECT(inside(child, [] { return bailey_domain_current(); }) == child && bailey_domain_current() == outer);

        char *childs = inside(child, [] { return allocate(8); });
        poke(childs);
        free(childs);
        free(block);
    });
    EXPECT_IS(0, last_fault(outer).rollbacks);
}

RECOVERS(a_domain_lends_its_own_memory, ANY) {
    inside(create(), [] {
        Pages<Bytes> local = {};
        bailey_domain *child = create();
        for (char *start : {local.bytes, (new Pages<Bytes>)->bytes}) {
            inside(child, [=] { poke(start, 'a'); }, {{start, PAGE}});
            undone(child, [=] { poke(start, 'b'); }, {{start, PAGE}});
            EXPECT_IS('a', peek(start));
            cannot_write(child, start);
            poke(start);
        }
    });
}

static long descend(int levels) {
    return levels == 0 ? 0 : 1 + inside(create(), [=] { return descend(levels - 1); });
}

WORKS(domains_nest_deeply, ANY) {
    int levels = traits & GUARD ? 100 : 8;
    EXPECT_IS(levels, descend(levels));
}

RECOVERS(escalation_goes_up_while_the_flag_is_set, ANY) {
    static Pages<Bytes> page;
    auto third = [] { poke(page.bytes, 3), abort(); };
    auto second = [=] { poke(page.bytes, 2), call(create(BAILEY_DOMAIN_ESCALATE), third, {loan(page)}), diverted(); };
    auto first = [=] { poke(page.bytes, 1), call(create(BAILEY_DOMAIN_ESCALATE), second, {loan(page)}), diverted(); };
    auto outermost = [=] {
        poke(page.bytes, 'o');
        rolls_back(create(), BAILEY_FAULT_ABORT, first, {loan(page)});
        poke(page.bytes + 1, peek(page.bytes));
    };
    inside(create(), outermost, {loan(page)});
    EXPECT(strcmp(page.bytes, "oo") == 0);
}

RECOVERS(escalation_stops_at_the_program, ANY) {
    undone(create(BAILEY_DOMAIN_ESCALATE), [] {});
}

// There are more rounds than keys.
RECOVERS(emptying_a_domain_destroys_its_descendants, ANY) {
    bailey_domain *domain = create();
    for (int round = 0; round < 18; round++) {
        bailey_domain *child = inside(domain, [] {
            bailey_domain *made = create();
            inside(made, [] { create(BAILEY_DOMAIN_DATA); });
            return made;
        });
        auto call_child = [=] { return bailey_domain_call(child, nothing, nullptr, nullptr); };
        EXPECT_IS(BAILEY_OK, inside(domain, call_child));
        if (round % 3 == 0)
            undone(domain, [] {});
        else if (round % 3 == 1)
            EXPECT_IS(BAILEY_OK, bailey_domain_reset(domain));
        else
            bailey_domain_destroy(domain), domain = create();
        EXPECT_IS(-EBADF, inside(domain, call_child));
    }
}

RECOVERS(a_grandchild_reads_its_ancestors, ANY) {
    inside(create(), [] {
        char *block = strcpy(allocate(8), "b");
        inside(create(), [=] {
            EXPECT_IS('b', inside(create(), [=] { return peek(block); }));
            cannot_write(create(), block);
        });
    });
}

static NOINLINE void use_the_runtime() {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    close(open("/dev/null", O_RDONLY));
    opaque(realloc(allocate(8), 100));
    call(create(), [] { peek(nullptr); });
    pthread_mutex_unlock(&mutex);
}

// Each depth gets a process, since only the first rollback writes a report, which takes the most stack.
RECOVERS(the_stack_may_run_out_anywhere_in_the_runtime, ANY) {
    constexpr size_t size = 32 * KIB;
    bailey_domain *domain = create_with({.stack_size = size});
    for (size_t left = 0; left < 16 * KIB; left += 400) {
        pid_t child = fork();
        if (child == 0) {
            call(domain, [=] { poke(__builtin_alloca(opaque(size - left))), use_the_runtime(); });
            inside(domain, use_the_runtime);
            _exit(0);
        }
        expect_clean_exit(child);
    }
}
