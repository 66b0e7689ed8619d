// Each kind of fault, with its cause and with what it does when there is no domain.
#undef NDEBUG
#include "faults.h"

#include <alloca.h>
#include <assert.h>
#include <fenv.h>
#include <stdexcept>
#include <time.h>
#include <vector>
#include <xmmintrin.h>

#define STRAY_WRITE(name, ...)                                                                                         \
    FAULT(name, ACCESS, CHANGES_PARENT) {                                                                              \
        __VA_ARGS__;                                                                                                   \
    }

struct Block {
    long words[8];
};

static int descending(const void *left, const void *right) {
    return *static_cast<const char *>(right) - *static_cast<const char *>(left);
}

STRAY_WRITE(writes_a_global_by_name, global_bytes[3] = 1)
STRAY_WRITE(writes_a_global_by_index, global_bytes[opaque(3)] = 1)
STRAY_WRITE(writes_a_thread_local_by_name, own_thread_local = 1)
STRAY_WRITE(writes_a_thread_local, parent.thread_local_bytes[3] = 1)
STRAY_WRITE(writes_the_heap, parent.heap[3] = 1)
STRAY_WRITE(writes_the_stack, parent.stack[3] = 1)
STRAY_WRITE(writes_a_mapping, parent.mapped[3] = 1)
STRAY_WRITE(writes_atomically, __atomic_fetch_add(parent.heap, 1, __ATOMIC_SEQ_CST))
STRAY_WRITE(writes_by_exchange, __sync_bool_compare_and_swap(parent.heap, 0, 1))
STRAY_WRITE(writes_a_vector, _mm_stream_ps(reinterpret_cast<float *>(parent.mapped), _mm_set1_ps(1)))
STRAY_WRITE(writes_a_struct, *reinterpret_cast<Block *>(parent.heap) = {{1, 2, 3, 4, 5, 6, 7, 8}})
STRAY_WRITE(writes_by_memset, memset(parent.heap, 1, opaque(64)))
STRAY_WRITE(writes_by_memcpy, memcpy(global_bytes, "text", opaque(4)))
STRAY_WRITE(writes_by_memcpy_pointer, opaque (&memcpy)(parent.heap, "text", 4))
STRAY_WRITE(writes_by_strcpy, strcpy(parent.heap, opaque("text")))
STRAY_WRITE(writes_by_snprintf, snprintf(parent.heap, 64, "%d", opaque(42)))
STRAY_WRITE(writes_by_sscanf, sscanf("42", "%d", reinterpret_cast<int *>(parent.heap)))
STRAY_WRITE(writes_by_strtol, strtol(opaque("42"), reinterpret_cast<char **>(parent.heap), 10))
STRAY_WRITE(writes_by_qsort, qsort(parent.stack, 5, 1, descending))
STRAY_WRITE(writes_by_posix_memalign, opaque(posix_memalign(reinterpret_cast<void **>(parent.heap), 64, 64)))
STRAY_WRITE(writes_a_function_pointer, parent.session->reply = two)
STRAY_WRITE(writes_checked_data, parent.session->level = 2)
STRAY_WRITE(writes_a_vtable_pointer, opaque(new(parent.session->room) Triangle))
STRAY_WRITE(writes_over_records, memset(static_cast<void *>(parent.session), 0, opaque(sizeof(Session))))
STRAY_WRITE(writes_a_jump_buffer, setjmp(*parent.recovery))
STRAY_WRITE(writes_after_a_loan, parent.lent[PAGE] = 1)
STRAY_WRITE(writes_before_a_loan, parent.lent[-1] = 1)
STRAY_WRITE(straddles_a_loan, memset(parent.lent + PAGE - 4, 1, 8))
STRAY_WRITE(overflows_a_loan_in_a_loop,
            for (size_t at = 0, end = opaque(PAGE + 9); at < end; at++) parent.lent[at] = at)
STRAY_WRITE(overflows_a_loan_by_strcpy, strcpy(parent.lent + PAGE - 4, opaque("too long")))
STRAY_WRITE(overflows_a_loan_by_sprintf, sprintf(parent.lent + PAGE - 4, "%d", opaque(12345678)))
STRAY_WRITE(writes_a_loan_and_then_its_neighbour, parent.lent[PAGE - 1] = 1, parent.lent[PAGE + 8] = 1)

// Guard stops the call, and keys the write.
FAULT(writes_through_foreign_code, CALL | ACCESS, CHANGES_PARENT) {
    foreign_store(parent.heap, 1);
}
FAULT(writes_through_a_pointer_to_foreign_code, CALL | ACCESS, CHANGES_PARENT) {
    opaque (&foreign_store)(parent.heap, 1);
}
FAULT(writes_through_assembly, CALL | ACCESS, CHANGES_PARENT) {
    __asm__ volatile("movb $1, (%0)" : : "r"(parent.heap) : "memory");
}

// Guard sees a write outside the domain before the processor sees a missing page.
FAULT(writes_to_null, ACCESS | SIGNAL, SIGSEGV) {
    poke(nullptr);
}
FAULT(overflows_its_heap_without_end, ACCESS | SIGNAL, SIGSEGV) {
    for (char *next = allocate(16);; next += PAGE)
        poke(next);
}
FAULT(underflows_its_heap_without_end, ACCESS | SIGNAL | STACK, SIGSEGV) {
    for (char *next = allocate(16);; next -= PAGE)
        poke(next);
}

FAULT(reads_null, SIGNAL, SIGSEGV) {
    peek(nullptr);
}
FAULT(reads_a_wild_address, SIGNAL, SIGSEGV) {
    peek(reinterpret_cast<char *>(0x4141414141414141));
}
FAULT(reads_null_in_libc, SIGNAL, SIGSEGV) {
    opaque(strlen(opaque<char *>(nullptr)));
}
FAULT(reads_beyond_a_file, SIGNAL, SIGBUS) {
    peek(parent.truncated);
}
FAULT(divides_by_zero, SIGNAL, SIGFPE) {
    opaque(opaque(7) / opaque(0));
}
FAULT(divides_by_zero_with_traps_on, SIGNAL, SIGFPE) {
    feenableexcept(FE_DIVBYZERO);
    opaque(opaque(7.0L) / opaque(0.0L));
    __asm__ volatile("fwait"); // where the emulator takes the trap
}
FAULT(meets_a_bad_instruction, SIGNAL, SIGILL) {
    __builtin_trap();
}
FAULT(raises_a_fault, SIGNAL, SIGSEGV) {
    raise(SIGSEGV);
}

static NOINLINE long recurse(long depth) {
    return opaque(true) ? opaque(recurse(depth + 1)) : 0;
}
template <size_t size> static NOINLINE long recurse_with_array() {
    char array[size];
    poke(array);
    return opaque(true) ? recurse_with_array<size>() + peek(array) : 0;
}
static NOINLINE long recurse_with_malloc() {
    free(allocate(8));
    return opaque(true) ? opaque(recurse_with_malloc()) : 0;
}
FAULT(recurses, STACK, SIGSEGV) {
    recurse(0);
}
FAULT(recurses_with_arrays, STACK, SIGSEGV) {
    recurse_with_array<200>();
}
FAULT(recurses_with_large_arrays, STACK, SIGSEGV) {
    recurse_with_array<100 * KIB>();
}
FAULT(runs_out_of_stack_in_malloc, STACK, SIGSEGV) {
    recurse_with_malloc();
}
FAULT(runs_out_of_stack_by_alloca, STACK, SIGSEGV) {
    while (opaque(true))
        poke(alloca(opaque(1000)));
}

static NOINLINE void fill_new_local(size_t size) {
    char *local = static_cast<char *>(alloca(size));
    local[0] = local[1] = 1;
    __asm__ volatile("" : : "m"(local[0]), "m"(local[1]));
}
// The size wraps round, so that the stack pointer lands in the parent's memory.
FAULT(moves_its_stack_into_the_parent, ACCESS | STACK | ESCAPE | SIGNAL, CHANGES_PARENT) {
    fill_new_local(static_cast<char *>(__builtin_frame_address(0)) - (parent.mapped + PAGE / 2));
}
FAULT(indexes_a_local_into_the_parent, ACCESS, CHANGES_PARENT) {
    volatile char local[16];
    local[opaque(parent.heap - local)] = 1;
}

static NOINLINE void overflow_local(size_t size) {
    char name[16];
    memset(opaque(name + 0), 'A', size);
    peek(name);
}
FAULT(smashes_a_canary, CANARY, SIGABRT) {
    overflow_local(opaque(32));
}
FAULT(fails_a_fortified_copy, CANARY, SIGABRT) {
    __builtin___memcpy_chk(allocate(64), parent.heap, opaque(32), 16);
}
FAULT(fails_a_fortified_format, CANARY, SIGABRT) {
    __builtin___sprintf_chk(allocate(64), 1, 4, "%d", opaque(12345678));
}

FAULT(fails_a_fortified_string_copy, CANARY, SIGABRT) {
    __builtin___strcpy_chk(allocate(64), opaque("four"), 4);
}
FAULT(fails_a_fortified_fill, CANARY, SIGABRT) {
    __builtin___memset_chk(allocate(64), 1, opaque(5), 4);
}
FAULT(fails_a_fortified_bounded_format, CANARY, SIGABRT) {
    __builtin___snprintf_chk(allocate(64), opaque(5), 1, 4, "%d", opaque(1));
}

FAULT(aborts, ABORT, SIGABRT) {
    abort();
}
FAULT(fails_an_assertion, ABORT, SIGABRT) {
    assert(opaque(false));
}
FAULT(raises_an_abort, ABORT, SIGABRT) {
    raise(SIGABRT);
}
FAULT(terminates, ABORT, SIGABRT) {
    std::terminate();
}

FAULT(throws_a_number, ESCAPE, SIGABRT) {
    throw 7;
}
FAULT(throws_an_error, ESCAPE, SIGABRT) {
    throw std::runtime_error("bad request");
}
FAULT(throws_from_the_library, ESCAPE, SIGABRT) {
    std::vector<int>(3).at(opaque(3)) = 1;
}
FAULT(throws_again, ESCAPE, SIGABRT) {
    try {
        throw 7;
    } catch (int) {
        throw;
    }
}
FAULT(faults_in_a_catch_block, ACCESS, CHANGES_PARENT) {
    try {
        throw 7;
    } catch (int) {
        poke(parent.heap);
    }
}
FAULT(faults_while_unwinding, ACCESS, CHANGES_PARENT) {
    struct Stray {
        char *place;
        ~Stray() { poke(place); }
    };
    try {
        Stray stray = {parent.heap};
        throw 7;
    } catch (int) {
    }
}
FAULT(jumps_out, ESCAPE, DIVERTS) {
    longjmp(*parent.recovery, 1);
}
FAULT(ends_the_thread, ESCAPE, DIVERTS) {
    if (traits & NO_DOMAIN)
        atexit(diverted);
    pthread_exit(nullptr);
}

FAULT(frees_the_parents_block, HEAP, CHANGES_PARENT) {
    free(parent.heap);
}
FAULT(frees_the_parents_records, HEAP, CHANGES_PARENT) {
    operator delete(parent.session);
}
FAULT(reallocates_the_parents_block, HEAP, CHANGES_PARENT) {
    poke(realloc(parent.heap, 4000));
}
FAULT(frees_twice, HEAP, SIGABRT) {
    char *block = allocate(32), *same = opaque(block);
    free(block);
    free(same);
}
FAULT(frees_a_large_block_twice, HEAP, SIGABRT) {
    char *block = allocate(40 * KIB), *same = opaque(block);
    allocate(40 * KIB);
    free(block);
    free(same);
}
FAULT(frees_the_middle_of_a_block, HEAP, SIGABRT) {
    free(opaque(static_cast<char *>(calloc(1, 64)) + 16));
}
FAULT(frees_a_local, HEAP, SIGABRT) {
    alignas(16) char local[64] = {};
    free(opaque(local + 16));
}

static NOINLINE void use(const Session *session) {
    session->reply();
    if (session->level != 1 || session->shape->sides() != 4)
        diverted();
}
VIOLATES(overflows_into_a_function_pointer, ANY, "function-pointer") {
    Session *session = opaque(new Session);
    write_word(session->name, sizeof session->name, reinterpret_cast<uintptr_t>(diverted));
    use(session);
}
VIOLATES(overflows_into_checked_data, ANY, "data") {
    Session *session = opaque(new Session);
    poke(session->role + opaque(sizeof session->role), 9);
    use(session);
}
VIOLATES(overflows_into_a_vtable_pointer, ANY, "vtable") {
    Session session;
    Triangle other;
    write_word(session.room, 0, *reinterpret_cast<uintptr_t *>(opaque(&other)));
    use(&session);
}
VIOLATES(calls_through_a_freed_block, ANY, "stale-pointer") {
    Session *session = opaque(new Session), *stale = opaque(session);
    delete session;
    write_word(stale->name, sizeof stale->name, reinterpret_cast<uintptr_t>(diverted));
    use(stale);
}
static NOINLINE void overwrite_return_address() {
    write_word(static_cast<char *>(__builtin_frame_address(0)), sizeof(void *), reinterpret_cast<uintptr_t>(diverted));
    opaque(0);
}
VIOLATES(overwrites_a_return_address, EXACT_RETURNS, "return-address") {
    overwrite_return_address();
}
VIOLATES(overwrites_a_jump_buffer, ANY, "jump-buffer") {
    jmp_buf buffer;
    if (setjmp(buffer))
        diverted();
    poke(buffer, peek(buffer) ^ 1);
    longjmp(buffer, 1);
}
