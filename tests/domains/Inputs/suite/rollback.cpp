// After a fault, the parent's memory is byte for byte as it was, and the domain is empty and usable.
#include "faults.h"

#include <exception>
#include <link.h>

char global_bytes[64];
thread_local char own_thread_local;
static thread_local char thread_local_bytes[64];

extern "C" char __data_start[], _end[];

namespace {

struct Lendable {
    Pages<Bytes> before, lent, after;
    Pages<Session> session;
};

// Keeps its copies in a mapping that it does not watch.
class Snapshot {
public:
    static Snapshot &make() { return *new (map_pages(sizeof(Snapshot) / PAGE + 1)) Snapshot; }
    void release() { munmap(this, sizeof *this); }

    void watch(const char *name, const void *start, size_t size) {
        EXPECT(count < sizeof ranges / sizeof *ranges && used + size <= sizeof copies);
        ranges[count++] = {name, static_cast<const char *>(start), size, copies + used};
        used += size;
    }
    void take() {
        for (size_t index = 0; index < count; index++)
            memcpy(ranges[index].copy, ranges[index].start, ranges[index].size);
    }
    const char *first_change() const {
        for (size_t index = 0; index < count; index++)
            if (memcmp(ranges[index].copy, ranges[index].start, ranges[index].size) != 0)
                return ranges[index].name;
        return nullptr;
    }

private:
    struct {
        const char *name, *start;
        size_t size;
        char *copy;
    } ranges[16];
    size_t count = 0, used = 0;
    char copies[4 * MIB];
};

int watch_own_thread_locals(dl_phdr_info *program, size_t, void *snapshot) {
    for (int index = 0; index < program->dlpi_phnum; index++)
        if (program->dlpi_phdr[index].p_type == PT_TLS)
            static_cast<Snapshot *>(snapshot)->watch("unchanged thread-locals", program->dlpi_tls_data,
                                                     program->dlpi_phdr[index].p_memsz);
    return 1;
}

void watch_whole_heap(Snapshot &snapshot) {
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512], *start = nullptr;
    while (!start && fgets(line, sizeof line, maps))
        if (strstr(line, "[heap]"))
            sscanf(line, "%p", &start);
    fclose(maps);
    EXPECT(start);
    snapshot.watch("an unchanged heap", start, static_cast<char *>(sbrk(0)) - start);
}

void watch_parent(Snapshot &snapshot, const Parent &parent, const Lendable &lendable) {
    snapshot.watch("unchanged loans and neighbours", &lendable, sizeof lendable);
    snapshot.watch("an unchanged session", parent.session, sizeof *parent.session);
    snapshot.watch("an unchanged block", parent.heap, 64);
    snapshot.watch("an unchanged local", parent.stack, 64);
    snapshot.watch("an unchanged mapping", parent.mapped, PAGE);
    snapshot.watch("an unchanged global", global_bytes, sizeof global_bytes);
    snapshot.watch("an unchanged thread-local", thread_local_bytes, sizeof thread_local_bytes);
    snapshot.watch("an unchanged thread-local", &own_thread_local, 1);
    // A static program's variables are mixed with errno and the runtime's state.
    if (traits & DYNAMIC) {
        snapshot.watch("unchanged globals", __data_start, _end - __data_start);
        dl_iterate_phdr(watch_own_thread_locals, &snapshot);
        watch_whole_heap(snapshot);
    }
}

template <typename F> NOINLINE const char *change_by(Snapshot &snapshot, const char *stack_top, F action) {
    const char *callers = static_cast<char *>(__builtin_frame_address(0));
    snapshot.watch("an unchanged stack", callers, stack_top - callers);
    snapshot.take();
    action();
    return snapshot.first_change();
}

void expect_cause(bailey_domain *domain, const Fault &fault, unsigned long rollbacks) {
    bailey_domain_fault found = last_fault(domain);
    if (!(fault.causes & 1 << found.cause))
        fail({}, "another cause", found.cause);
    EXPECT(strcmp(found.kind, fault.kind) == 0 && found.message && *found.message);
    EXPECT_IS(rollbacks, found.rollbacks);
    if (found.cause == BAILEY_FAULT_SIGNAL && fault.bare_effect > 0)
        EXPECT_IS(fault.bare_effect, found.signal);
}

enum Setting { BARE, PERSISTENT, TRANSIENT, NESTED, ESCALATED };

// A heap this small has no room for a second block, unless it was emptied.
constexpr bailey_domain_options small_heap(unsigned flags) {
    return {.flags = flags, .heap_limit = MIB};
}
void fill_heap() {
    EXPECT(allocate(600 * KIB));
}

struct Trial {
    const Fault &fault;
    const Parent &parent;
    Lendable &lendable;

    int commit_in(bailey_domain *domain) const {
        auto work_then_fault = [this] {
            fill_heap();
            memset(lendable.lent.bytes, 'x', PAGE);
            lendable.session.change();
            fault.commit(parent);
        };
        long result = 77;
        int status = call(domain, work_then_fault, {loan(lendable.lent), loan(lendable.session)}, &result);
        EXPECT_IS(77, result);
        return status;
    }

    void commit_in_child(unsigned flags) const {
        char local[64], *block = allocate(64);
        memset(opaque(local + 0), 'l', sizeof local);
        memset(block, 'b', 64);
        bailey_domain *child = create_with(small_heap(flags));
        EXPECT_IS(BAILEY_ROLLED_BACK, commit_in(child));
        EXPECT(!(flags & BAILEY_DOMAIN_ESCALATE));
        expect_cause(child, fault, 1);
        EXPECT(is_filled(local, sizeof local, 'l') && is_filled(block, 64, 'b'));
        bailey_domain_destroy(child);
    }

    void run(Setting setting, bailey_domain *domain) const {
        if (setting == BARE)
            return fault.commit(parent);
        if (setting == PERSISTENT || setting == TRANSIENT)
            return EXPECT_IS(BAILEY_ROLLED_BACK, commit_in(domain));
        bool escalates = setting == ESCALATED;
        auto nest = [&] { commit_in_child(escalates ? BAILEY_DOMAIN_ESCALATE : 0); };
        EXPECT_IS(escalates, call(domain, nest, {loan(lendable.lent), loan(lendable.session)}));
    }
};

const char *map_beyond_the_end() {
    int file = memfd_create("empty", 0);
    void *start = mmap(nullptr, PAGE, PROT_READ, MAP_PRIVATE, file, 0);
    EXPECT(start != MAP_FAILED && close(file) == 0);
    return static_cast<char *>(start);
}

NOINLINE void try_in(Setting setting, const Fault &fault, const char *stack_top) {
    char stack[64] = "local";
    jmp_buf recovery;
    if (setjmp(recovery))
        diverted();
    Lendable &lendable = *new Lendable();
    const Parent parent = {static_cast<char *>(calloc(1, 64)),
                           stack,
                           map_pages(1),
                           thread_local_bytes,
                           lendable.lent.bytes,
                           map_beyond_the_end(),
                           new Session(),
                           &recovery};
    bailey_domain *domain = nullptr;
    if (setting != BARE) {
        domain = create_with(small_heap(setting == TRANSIENT ? BAILEY_DOMAIN_TRANSIENT : 0));
        inside(domain, [] {});
    }

    Snapshot &snapshot = Snapshot::make();
    watch_parent(snapshot, parent, lendable);
    const Trial trial = {fault, parent, lendable};
    const char *change = change_by(snapshot, stack_top, [&] { trial.run(setting, domain); });
    snapshot.release();
    if (setting == BARE)
        return EXPECT(change);
    if (change)
        fail({}, change, setting);

    if (setting != NESTED)
        expect_cause(domain, fault, 1);
    parent.session->expect_original();
    lendable.session.expect_original();
    EXPECT(!bailey_domain_current() && !std::uncaught_exceptions() && !std::current_exception());
    inside(domain, [] { fill_heap(); });
    bailey_domain_destroy(domain);
}

} // namespace

void try_fault(const Fault &fault) {
    const char *stack_top = static_cast<char *>(__builtin_frame_address(0));
    if (traits & NO_DOMAIN)
        return try_in(BARE, fault, stack_top);
    for (Setting setting : {PERSISTENT, TRANSIENT, NESTED, ESCALATED})
        try_in(setting, fault, stack_top);
    in_thread([&] { try_in(PERSISTENT, fault, static_cast<char *>(__builtin_frame_address(0))); });
}
