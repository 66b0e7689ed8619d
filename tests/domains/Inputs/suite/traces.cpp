// Nothing of a domain's past can be read once it has been emptied.
#include "suite.h"

#include <sys/syscall.h>

static const char marker[] = "MARKER";

static bool has_marker(const void *start, size_t size) {
    return memmem(opaque(start), size, marker, sizeof marker);
}

NOINLINE static bool stack_has_marker(bool leaves_one) {
    char deep[100 * KIB];
    bool found = has_marker(deep, sizeof deep);
    if (leaves_one)
        memcpy(opaque(&deep[0]), marker, sizeof marker), memcpy(opaque(&deep[99 * KIB]), marker, sizeof marker);
    return found;
}

static void leave_markers() {
    for (size_t size : {size_t{200}, 50 * KIB, 3 * MIB}) {
        char *block = allocate(size);
        memcpy(block + size - 20, marker, sizeof marker);
        opaque(block);
    }
    stack_has_marker(true);
}

static bool finds_marker() {
    bool found = false;
    for (size_t size : {size_t{200}, 50 * KIB, 3 * MIB})
        found |= has_marker(allocate(size), size);
    return found | stack_has_marker(false);
}

RECOVERS(every_way_of_emptying_zeroes, ANY) {
    bailey_domain *kept = create(), *transient = create(BAILEY_DOMAIN_TRANSIENT);
    inside(kept, leave_markers);
    EXPECT(inside(kept, finds_marker));
    undone(kept, leave_markers);
    EXPECT(!inside(kept, finds_marker));
    inside(kept, leave_markers);
    EXPECT(bailey_domain_reset(kept) == BAILEY_OK && !inside(kept, finds_marker));
    inside(transient, leave_markers);
    EXPECT(!inside(transient, finds_marker));
}

RECOVERS(what_an_overflow_wrote_is_zeroed_too, ANY) {
    bailey_domain *domain = create();
    inside(domain, [] { free(allocate(20 * KIB)); });
    auto overflow = [] {
        for (char *next = allocate(16); opaque(true); next += sizeof marker)
            memcpy(opaque(next), marker, sizeof marker);
    };
    EXPECT_IS(BAILEY_ROLLED_BACK, call(domain, overflow));
    EXPECT(!inside(domain, [] { return has_marker(allocate(MIB), MIB); }));
}

static long fill_registers(void *) {
    __asm__ volatile("mov $0x4d41524b, %%r8d; mov %%r8, %%r9; mov %%r8, %%r10; movq %%r8, %%xmm9; movq %%r8, %%xmm15"
                     :
                     :
                     : "r8", "r9", "r10", "xmm9", "xmm15");
    return 0;
}

NOINLINE static bool registers_keep_marker(bailey_domain *domain) {
    long seen[5];
    bailey_domain_call(domain, fill_registers, nullptr, nullptr);
    __asm__ volatile("mov %%r8, %0; mov %%r9, %1; mov %%r10, %2; movq %%xmm9, %3; movq %%xmm15, %4"
                     : "=m"(seen[0]), "=m"(seen[1]), "=m"(seen[2]), "=m"(seen[3]), "=m"(seen[4]));
    for (long word : seen)
        if (word == 0x4d41524b)
            return true;
    return false;
}

WORKS(a_sealed_domain_clears_its_registers, PKEY) {
    EXPECT(registers_keep_marker(create()));
    EXPECT(!registers_keep_marker(create(BAILEY_DOMAIN_SEALED)));
}

RECOVERS(a_faults_frame_is_wiped, ANY) {
    rolls_back(create(), BAILEY_FAULT_SIGNAL, [] { fill_registers(nullptr), peek(nullptr); });
    stack_t stack;
    EXPECT(sigaltstack(nullptr, &stack) == 0 && !memmem(stack.ss_sp, stack.ss_size, "KRAM", 4));
}

static volatile int handlers_run, markers_seen;

// A byte at a time, so that the marker is in no register or local of the handler's own.
static void search_signal_stack(int) {
    stack_t stack;
    EXPECT_IS(0, sigaltstack(nullptr, &stack));
    const volatile char *end = static_cast<char *>(stack.ss_sp) + stack.ss_size;
    for (const volatile char *next = end - 64 * KIB; next < end - 3; next++)
        markers_seen = markers_seen + (next[0] == 'K' && next[1] == 'R' && next[2] == 'A' && next[3] == 'M');
    handlers_run = handlers_run + 1;
}

// Unblocks two pending signals with the marker in its registers, and says whether it is still there afterwards.
static long take_signals(void *) {
    sigset_t both;
    sigemptyset(&both), sigaddset(&both, SIGUSR1), sigaddset(&both, SIGUSR2);
    sigprocmask(SIG_BLOCK, &both, nullptr), raise(SIGUSR1), raise(SIGUSR2);
    long call = SYS_rt_sigprocmask;
    __asm__ volatile("mov $0x4d41524b, %%ebx; mov %%rbx, %%r15; movq %%rbx, %%xmm9; mov $8, %%r10d; syscall;"
                     "movq %%xmm9, %%rax; and %%rbx, %%rax; and %%r15, %%rax"
                     : "+a"(call)
                     : "D"(SIG_UNBLOCK), "S"(&both), "d"(0)
                     : "rbx", "rcx", "r10", "r11", "r15", "xmm9", "memory");
    return call == 0x4d41524b;
}

WORKS(a_handler_cannot_read_a_sealed_domains_registers, PKEY) {
    handle(SIGUSR1, search_signal_stack), handle(SIGUSR2, search_signal_stack);
    EXPECT(inside(create(BAILEY_DOMAIN_SEALED), [] { return take_signals(nullptr); }));
    EXPECT(handlers_run == 2 && markers_seen == 0);
    EXPECT(inside(create(), [] { return take_signals(nullptr); }) && markers_seen > 0);
}
