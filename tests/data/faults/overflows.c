// However a neighbour overflows, it is never taken for a store to the checked field.
// RUN: %scenarios
// RUN: %scenarios -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=1
// RUN: %scenarios -xc++ -fno-builtin
#include "../Inputs/scenarios.h"

#include <strings.h>
#include <sys/socket.h>

struct header {
    long words[2];
};

struct session {
    char name[16];
    BAILEY_CHECKED int level;
    int rest[3];
};

static const char input[] = "0123456789abcdefA";

// The level starts as 7, and every overflow changes it.
#define OVERFLOW(title, ...)                                                                                           \
    SCENARIO(title) {                                                                                                  \
        struct session *session = (struct session *)calloc(2, sizeof *session), *other = session + 1;                  \
        session->level = 7;                                                                                            \
        other->level = 1;                                                                                              \
        leak(session);                                                                                                 \
        FAULT(__VA_ARGS__);                                                                                            \
        return session->level != 7;                                                                                    \
    }

static int connection(void) {
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[1], input, sizeof input) > 0);
    close(ends[1]);
    return ends[0];
}

OVERFLOW(by_strcpy, strcpy(session->name, (const char *)leak(input)))
OVERFLOW(by_one_terminator, strcpy(session->name, (const char *)leak(input + 1)))
OVERFLOW(by_strncpy, strncpy(session->name, "a", unknown(20)))
OVERFLOW(by_strcat, strcat(session->name, (const char *)leak(input)))
OVERFLOW(by_sprintf, sprintf(session->name, "%*d", (int)unknown(17), 1))
OVERFLOW(by_sscanf, sscanf(input, "%s", session->name))
OVERFLOW(by_memset, memset(session->name, 1, unknown(20)))
OVERFLOW(by_memset_of_zero, memset(session->name, 0, unknown(20)))
OVERFLOW(by_memset_of_the_structs_size, memset(session->name, 0, sizeof *session))
OVERFLOW(by_bzero, bzero(session->name, unknown(20)))
OVERFLOW(by_memcpy_of_constant_size, memcpy(session->name, input, sizeof input))
OVERFLOW(by_memcpy_to_address_of_array, memcpy(&session->name, input, unknown(sizeof input)))
OVERFLOW(by_memcpy_to_first_element, memcpy(&session->name[0], input, unknown(sizeof input)))
OVERFLOW(by_memcpy_at_an_offset, memcpy(session->name + unknown(8), input, 9))
OVERFLOW(by_memcpy_beyond_the_member, memcpy(session->name + unknown(16), input, 4))
OVERFLOW(by_memmove_from_real_object, memmove(session->name, other->name, unknown(20)))
OVERFLOW(by_memcpy_from_whole_real_object, memcpy(session->name, other, sizeof *other))
OVERFLOW(by_memcpy_from_real_object_at_an_offset, memcpy(session->name + 4, other->name + 4, unknown(16)))
OVERFLOW(by_loop_from_real_object, for (size_t i = 0; i < unknown(20); i++) session->name[i] = other->name[i])
OVERFLOW(by_read, REQUIRE(read(connection(), session->name, unknown(20)) > 0))
OVERFLOW(by_recv, REQUIRE(recv(connection(), session->name, unknown(20), 0) > 0))
OVERFLOW(by_fread, REQUIRE(fread(session->name, 1, unknown(20), fdopen(connection(), "r")) > 0))
OVERFLOW(by_fgets, REQUIRE(fgets(session->name, unknown(20), fdopen(connection(), "r"))))
OVERFLOW(by_negative_index, session->rest[(long)unknown(-1)] = 1)
OVERFLOW(by_wider_type, ((struct header *)session->name)[unknown(1)].words[0] = 1)
OVERFLOW(by_struct_copy_into_buffer, struct header header = {{1, 1}}; *(struct header *)(session->name + 4) = header)

// A size that is meant for one object must not vouch for the next.
SCENARIO(memcpy_runs_into_next_object) {
    struct session *first = (struct session *)calloc(2, sizeof *first);
    char bytes[2 * sizeof *first];
    memset(bytes, 1, sizeof bytes);
    first[1].level = 7;
    FAULT(memcpy(first, bytes, unknown(sizeof bytes)));
    return first[1].level != 7;
}

struct table {
    BAILEY_CHECKED int quotas[4];
    BAILEY_CHECKED int level;
};

// The overflowing neighbour is checked data itself.
#define OVERFLOW_OF_CHECKED_ARRAY(title, ...)                                                                          \
    SCENARIO(title) {                                                                                                  \
        struct table *table = (struct table *)calloc(1, sizeof *table);                                                \
        table->level = 7;                                                                                              \
        FAULT(__VA_ARGS__);                                                                                            \
        return table->level != 7;                                                                                      \
    }

NOINLINE void fill(int *numbers, size_t count) {
    while (count--)
        *numbers++ = 1;
}

OVERFLOW_OF_CHECKED_ARRAY(index_past_checked_array, table->quotas[unknown(4)] = 1)
OVERFLOW_OF_CHECKED_ARRAY(constant_index_past_checked_array, table->quotas[4] = 1)
OVERFLOW_OF_CHECKED_ARRAY(update_past_checked_array, table->quotas[unknown(4)]++)
OVERFLOW_OF_CHECKED_ARRAY(sum_past_checked_array, *(table->quotas + unknown(4)) = 1)
OVERFLOW_OF_CHECKED_ARRAY(local_pointer_past_checked_array, int *quota = table->quotas;
                          for (size_t i = 0; i < unknown(5); i++) *quota++ = 1)
OVERFLOW_OF_CHECKED_ARRAY(callee_past_checked_array, fill(table->quotas, unknown(5)))
OVERFLOW_OF_CHECKED_ARRAY(address_past_checked_array, fill(&table->quotas[unknown(4)], 1))
OVERFLOW_OF_CHECKED_ARRAY(memset_past_checked_array, memset(table->quotas, 1, unknown(20)))
OVERFLOW_OF_CHECKED_ARRAY(memcpy_past_checked_array, memcpy(table->quotas + 1, input, unknown(16)))
OVERFLOW_OF_CHECKED_ARRAY(atomic_past_checked_array, __atomic_store_n(&table->quotas[unknown(4)], 1, __ATOMIC_SEQ_CST))
