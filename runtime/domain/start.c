#include "domain/start.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/platform/x86.h>
#include <sys/utsname.h>

#include "base/kernel.h"
#include "base/rseq.h"
#include "domain/interruptions.h"
#include "domain/libraries.h"
#include "domain/system_calls.h"
#include "process/signals.h"
#include "process/thread_exit.h"

#define SIGNAL_STACK_BYTES ((size_t)1 << 20)
#define SMALLEST_SIGNAL_STACK ((size_t)128 << 10)
#define LARGEST_OFFSET ((uintptr_t)1 << 30)

_Thread_local struct domain_thread domain_thread;
_Thread_local uint32_t __bailey_domain_arena;

/* Before 6.12 the kernel writes a signal's frame with the thread's own rights, and kills it if they forbid that. */
static bool can_deliver_signals(void) {
    struct utsname system;
    if (KERNEL_CALL(SYS_uname, &system) != 0)
        return false;
    char *rest = NULL;
    unsigned long major = strtoul(system.release, &rest, 10);
    return major > 6 || (major == 6 && strtoul(rest + 1, NULL, 10) >= 12);
}

const char *domains_obstacle(enum mechanism_kind kind) {
    if (kind == MECHANISM_PAGES)
        return "is not available, since a domain must be closed to one thread alone; use auto";
    if (is_smap(kind))
        return "is not available, since one flag cannot close ordinary memory to a domain; use auto";
    if (hidden_fixed()->keys_to_write == SWITCH_IS_SMAP)
        return "cannot be used together with records=smap; use records=guard";
    if (kind == MECHANISM_PKEY && !CPU_FEATURE_PRESENT(OSPKE))
        return "needs protection keys, which this processor lacks; build with -fbailey-guard instead";
    const char *obstacle = mechanism_obstacle(kind);
    if (!obstacle && kind == MECHANISM_PKEY && !can_deliver_signals())
        return "needs Linux 6.12 or later, to deliver a domain's faults; build with -fbailey-guard instead";
    return obstacle;
}

void domains_end_thread(void) {
    delete_timer();
    if (!domain_thread.own_signal_stack)
        return;
    stack_t now = {0};
    KERNEL_CALL(SYS_sigaltstack, NULL, &now);
    if ((uintptr_t)now.ss_sp == domain_thread.own_signal_stack + PAGE_BYTES &&
        KERNEL_CALL(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0)
        return;
    KERNEL_CALL(SYS_munmap, domain_thread.own_signal_stack, PAGE_BYTES + SIGNAL_STACK_BYTES);
    domain_thread.own_signal_stack = 0;
    domain_thread.is_prepared = false;
}

static int make_tables(void) {
    uint64_t random = 0;
    int error = random_word(&random) ?: watch_thread_exits();
    if (error)
        return error;
    hidden_map(HIDDEN_DOMAINS, sizeof(struct domain_tables));
    domain_tables()->rotation = random % DOMAIN_LIMIT;
    domain_tables()->offset = align_down(random / DOMAIN_LIMIT % LARGEST_OFFSET, PAGE_BYTES);
    domain_tables()->has_keys = CPU_FEATURE_PRESENT(OSPKE) && !runs_under_smap();
    domain_tables()->has_avx = CPU_FEATURE_ACTIVE(AVX);
    domain_tables()->has_avx512 = CPU_FEATURE_ACTIVE(AVX512F);
    hidden_set_fixed_writable(true);
    hidden_fixed()->has_domains = true;
    hidden_fixed()->is_basic = hidden_fixed()->logs_quickly = false;
    hidden_set_fixed_writable(false);
    watch_signals_for_domains();
    return 0;
}

int prepare_tables(void) {
    uint64_t mask = lock_tables();
    int error = has_domains() ? 0 : make_tables();
    unlock_tables(mask);
    return error;
}

static bool HIDDEN *readiness_for(enum mechanism_kind kind) {
    return kind == MECHANISM_GUARD ? &domain_tables()->is_ready_for_guard : &domain_tables()->is_ready_for_keys;
}

static void switch_on(enum mechanism_kind kind) {
    hidden_set_fixed_writable(true);
    if (kind == MECHANISM_PKEY) {
        hidden_fixed()->keys_to_write |= key_bits(0);
    } else {
        flag_in_guard_table(0, GUARD_TABLE_BYTES * ARENA_BYTES, BAILEY_GUARD_DOMAIN_WRITE);
        flag_in_guard_table(DOMAIN_ZONE_START, DOMAIN_ZONE_BYTES, BAILEY_GUARD_DOMAIN_READ);
    }
    hidden_set_fixed_writable(false);
    __atomic_store_n(readiness_for(kind), true, __ATOMIC_RELEASE);
}

/* A program with a malloc of its own would allocate outside its domains. */
static bool malloc_reaches_us(void) {
    void *(*volatile allocate)(size_t) = malloc;
    void (*volatile release)(void *) = free;
    domain_thread.has_allocated = false;
    release(allocate(1));
    return domain_thread.has_allocated;
}

int prepare_process(enum mechanism_kind kind) {
    if (has_domains() && __atomic_load_n(readiness_for(kind), __ATOMIC_ACQUIRE))
        return 0;
    if (domains_obstacle(kind))
        return ENOTSUP;
    int error = prepare_tables();
    if (error || !malloc_reaches_us())
        return error ?: ENOTSUP;
    prepare_libraries();
    uint64_t mask = lock_tables();
    switch_on(kind);
    unlock_tables(mask);
    return 0;
}

/* Faults need an alternate stack, since the domain's may be full, or closed to a handler. */
static int prepare_signal_stack(void) {
    stack_t stack = {0};
    KERNEL_CALL(SYS_sigaltstack, NULL, &stack);
    if (stack.ss_flags & SS_ONSTACK)
        return ENOTSUP;
    if (stack.ss_flags || stack.ss_size < SMALLEST_SIGNAL_STACK) {
        long pages = (long)domain_thread.own_signal_stack
                         ?: KERNEL_CALL(SYS_mmap, 0, PAGE_BYTES + SIGNAL_STACK_BYTES, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        if (pages < 0)
            return ENOMEM;
        domain_thread.own_signal_stack = pages;
        KERNEL_CALL(SYS_mprotect, pages, PAGE_BYTES, PROT_NONE);
        stack = (stack_t){.ss_sp = (void *)(pages + PAGE_BYTES), .ss_size = SIGNAL_STACK_BYTES};
        if (KERNEL_CALL(SYS_sigaltstack, &stack, NULL) != 0)
            return ENOTSUP;
    }
    domain_thread.signal_stack = (uintptr_t)stack.ss_sp;
    domain_thread.signal_stack_size = stack.ss_size;
    return 0;
}

/* The kernel updates rseq's area with the thread's own rights, and kills the thread if they forbid it. */
int prepare_thread(enum mechanism_kind kind) {
    int error = prepare_signal_stack() ?: (kind == MECHANISM_PKEY ? unregister_rseq() : 0);
    /* Under guard a domain calls only what the runtime interposes, and what the program has allowed. */
    if (error || (!divert_system_calls() && kind == MECHANISM_PKEY))
        return error ?: ENOTSUP;
    clean_up_at_thread_exit();
    find_thread_lists();
    domain_thread.is_prepared = true;
    domain_thread.is_prepared_for_keys |= kind == MECHANISM_PKEY;
    return 0;
}

void prepare_thread_in_child(void) {
    domain_thread.is_prepared = domain_thread.has_timer = domain_thread.timer_is_set = false;
}
