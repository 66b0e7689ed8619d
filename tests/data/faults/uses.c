// No way of using damaged data lets it through, or makes the damage legitimate.
// RUN: %scenarios
// RUN: %scenarios -xc++
#include "../Inputs/scenarios.h"

struct session {
    char name[16];
    BAILEY_CHECKED int level;
    BAILEY_CHECKED int other;
};

struct small {
    char name[4];
    BAILEY_CHECKED int level;
};

// Its level is 7, or after the fault 1.
NOINLINE static struct session *damaged(void) {
    struct session *session = (struct session *)calloc(2, sizeof *session);
    session->level = 7;
    FAULT(overflow(session->name));
    return session;
}

#define USE(name, ...)                                                                                                 \
    SCENARIO(name) {                                                                                                   \
        struct session *session = damaged();                                                                           \
        __VA_ARGS__;                                                                                                   \
    }

NOINLINE void add_one(int *number) {
    ++*number;
}

NOINLINE bool is_one(const int *number) {
    return *number == 1;
}

NOINLINE struct session returned(const struct session *session) {
    return *session;
}

NOINLINE void rename_session(struct session *session) {
    strcpy(session->name, "other");
}

NOINLINE void copy_bytes(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
}

static int by_other(const void *left, const void *right) {
    return ((const struct session *)right)->other - ((const struct session *)left)->other;
}

USE(compound_assignment, session->level += 1; return session->level == 2)
USE(increment, return ++session->level == 2)
USE(decrement, return session->level-- == 1)
USE(as_index, return "01234567"[session->level] == '1')
USE(in_conditional, return (unknown(1) ? session->level : session->other) == 1)
USE(after_comma, return (unknown(0), session->level) == 1)
USE(in_statement_expression, return ({ session->level; }) == 1)
USE(through_own_address, return *&session->level == 1)
USE(through_local_pointer, int *level = &session->level; return *level == 1)
USE(through_local_const_pointer, const int *level = &session->level; return *level == 1)
USE(through_cast_of_own_address, return *(unsigned char *)&session->level == 1)
USE(as_assembly_input, int seen; __asm__("mov %1, %0" : "=r"(seen) : "r"(session->level)); return seen == 1)
USE(address_passed, add_one(&session->level); return session->level == 2)
USE(const_address_passed, return is_one(&session->level))
USE(compared_by_memcmp, int one = 1; return memcmp(&session->level, &one, sizeof one) == 0)
USE(copied_out_by_memcpy, int level; memcpy(&level, &session->level, sizeof level); return level == 1)
USE(atomic_load_builtin, return __atomic_load_n(&session->level, __ATOMIC_SEQ_CST) == 1)
USE(atomic_update_builtin, __atomic_fetch_add(&session->level, 1, __ATOMIC_SEQ_CST); return session->level == 2)
USE(atomic_exchange_builtin, return __atomic_exchange_n(&session->level, 5, __ATOMIC_SEQ_CST) == 1)
USE(sync_builtin, return __sync_bool_compare_and_swap(&session->level, 1, 2))
USE(checked_by_hand, bailey_data_check(session, sizeof *session); return ((int *)leak(session))[4] == 1)
USE(initialises_a_copy, struct session copy = *session; return copy.level == 1)
USE(initialises_an_element, struct session copies[2] = {*session}; return copies[0].level == 1)
USE(returned_by_value, return returned(session).level == 1)
USE(assigned_to_itself, *session = *(struct session *)leak(session); return session->level == 1)
USE(moved_by_memmove, memmove(session + 1, session, sizeof *session); return session[1].level == 1)
USE(copied_as_bytes, copy_bytes(session + 1, session, sizeof *session); return session[1].level == 1)
USE(sorted, session[1].other = 1; qsort(session, 2, sizeof *session, by_other); return session[1].level == 1)
USE(neighbour_stored, session->other = 3; return session->level == 1)
USE(neighbour_entrusted, add_one(&session->other); return session->level == 1)
USE(struct_passed_by_address, rename_session(session); return session->level == 1)
USE(prefix_cleared, memset(session, 0, offsetof(struct session, level)); return session->level == 1)

SCENARIO(switched_on) {
    switch (damaged()->level) {
    case 1:
        return true;
    default:
        return false;
    }
}

SCENARIO(small_struct_copied) {
    struct small small = {"a", 7};
    FAULT(copy_unbounded(small.name, "abcd\1", 5));
    struct small copy = small;
    return copy.level == 1;
}

SCENARIO(damaged_after_it_was_taken_back) {
    struct session session = {"a", 6};
    add_one(&session.level);
    FAULT(overflow(session.name));
    return session.level == 1;
}

SCENARIO(damaged_after_an_atomic_update) {
    struct session session = {"a", 6};
    __atomic_fetch_add(&session.level, 1, __ATOMIC_SEQ_CST);
    FAULT(overflow(session.name));
    return session.level == 1;
}

SCENARIO(damaged_between_two_reads) {
    struct session session = {"a", 7};
    int first = session.level;
    FAULT(session.name[unknown(16)] = 1);
    return session.level != first;
}

SCENARIO(damaged_in_a_loop) {
    struct session *session = (struct session *)calloc(1, sizeof *session);
    size_t size = 16;
    FAULT(size = 17);
    for (size_t index = 0; index < unknown(size) && !session->level; index++)
        session->name[index] = 1;
    return session->level == 1;
}

SCENARIO(damaged_after_fork) {
    struct session *session = damaged();
    pid_t child = fork();
    if (child == 0)
        _exit(session->level == 1);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    if (WIFSIGNALED(status))
        raise(WTERMSIG(status));
    return WEXITSTATUS(status);
}

struct flags {
    char name[16];
    BAILEY_CHECKED unsigned admin : 1;
    BAILEY_CHECKED unsigned audited : 1;
    unsigned busy : 1;
};

#define USE_OF_BITS(title, ...)                                                                                        \
    SCENARIO(title) {                                                                                                  \
        struct flags flags = {"a", 0, 0, 0};                                                                           \
        FAULT(overflow(flags.name));                                                                                   \
        __VA_ARGS__;                                                                                                   \
        return flags.admin;                                                                                            \
    }

USE_OF_BITS(unchecked_bit_stored_in_same_byte, flags.busy = 1)
USE_OF_BITS(checked_bit_stored_in_same_byte, flags.audited = 1)
USE_OF_BITS(checked_bit_updated_in_same_byte, flags.audited ^= 1)
