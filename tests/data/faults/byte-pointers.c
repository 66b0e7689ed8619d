// A byte pointer that is made from a whole struct's address fills it, within its sizeof. No other one does.
// RUN: %scenarios
// RUN: %scenarios -xc++
#include "../Inputs/scenarios.h"

struct session {
    char name[16];
    BAILEY_CHECKED int level;
};

#define THEN_OVERFLOW(session, expected)                                                                               \
    REQUIRE((session).level == (expected));                                                                            \
    FAULT(overflow((session).name));                                                                                   \
    return (session).level == 1

static const char too_long[] = "0123456789abcdef\1\0\0";

static int pipe_with(const void *bytes, size_t size) {
    int ends[2];
    REQUIRE(pipe(ends) == 0 && write(ends[1], bytes, size) > 0 && close(ends[1]) == 0);
    return ends[0];
}

static int pipe_with_sessions(void) {
    const struct session sent[2] = {{"a", 5}, {"b", 6}};
    return pipe_with(sent, sizeof sent);
}

NOINLINE static void read_full(int descriptor, void *to, size_t size) {
    for (char *at = (char *)to; size && read(descriptor, at++, 1) == 1;)
        size--;
}

SCENARIO(a_helper_is_given_a_local_pointer) {
    struct session session = {"", 2};
    void *bytes = &session;
    read_full(pipe_with_sessions(), bytes, sizeof session);
    THEN_OVERFLOW(session, 5);
}

SCENARIO(the_pointer_is_a_constant) {
    static struct session session = {"", 2}, others[2] = {{"", 2}, {"", 2}};
    char *const bytes = (char *)&session, *const more = (char *)others;
    memset(bytes, 0, sizeof session);
    for (size_t index = 0; index < sizeof others; index++)
        more[index] = 0;
    REQUIRE(others[1].level == 0);
    THEN_OVERFLOW(session, 0);
}

SCENARIO(a_loop_reads_a_little_at_a_time) {
    struct session *sessions = (struct session *)calloc(2, sizeof *sessions);
    int descriptor = pipe_with_sessions();
    char *at = (char *)sessions;
    for (size_t left = unknown(2) * sizeof *sessions; left;) {
        ssize_t count = read(descriptor, at, left < 3 ? left : 3);
        at += count, left -= count;
    }
    REQUIRE(sessions[0].level == 5);
    THEN_OVERFLOW(sessions[1], 6);
}

SCENARIO(a_loop_wipes) {
    struct session session = {"", 2};
    volatile char *bytes = (volatile char *)&session;
    for (size_t index = 0; index < sizeof session; index++)
        bytes[index] = 0;
    THEN_OVERFLOW(session, 0);
}

SCENARIO(a_loop_changes_an_array_up_to_its_end) {
    struct session sessions[2] = {{"", 2}, {"", 2}};
    unsigned char *start = (unsigned char *)sessions, *end = start + sizeof sessions;
    for (unsigned char *at = start; at != end;)
        *at++ ^= 1;
    THEN_OVERFLOW(sessions[1], 0x01010103);
}

SCENARIO(a_loop_copies_and_does_not_vouch) {
    struct session from = {"", 5}, to = {"", 2};
    FAULT(overflow(from.name));
    char *source = (char *)&from, *destination = (char *)&to;
    for (size_t index = 0; index < sizeof to; index++)
        destination[index] = source[index];
    REQUIRE(to.level != 2);
    return to.level == 1;
}

SCENARIO(a_loop_swaps) {
    struct session first = {"", 5}, second = {"", 2};
    char *one = (char *)&first, *other = (char *)&second;
    for (size_t index = 0; index < sizeof first; index++) {
        char kept = one[index];
        one[index] = other[index];
        other[index] = kept;
    }
    REQUIRE(first.level == 2);
    THEN_OVERFLOW(second, 5);
}

SCENARIO(the_pointer_is_made_from_a_member) {
    struct session session = {"", 2};
    char *bytes = session.name;
    FAULT(read_full(pipe_with(too_long, 20), bytes, sizeof session));
    return session.level == 1;
}

SCENARIO(the_pointer_moves_on_to_a_member) {
    struct session session = {"", 2};
    volatile char *bytes = (char *)&session;
    for (size_t index = 0; index < sizeof session; index++)
        bytes[index] = 0;
    bytes = session.name;
    FAULT(for (size_t index = 0; index < sizeof session; index++) bytes[index] = too_long[index]);
    return session.level == 1;
}

SCENARIO(the_pointer_finds_a_member_by_its_offset) {
    struct session session = {"", 2};
    char *bytes = (char *)&session + offsetof(struct session, name);
    FAULT(read_full(pipe_with(too_long, 20), bytes, sizeof session));
    return session.level == 1;
}

SCENARIO(nothing_bounds_the_loop) {
    struct session *session = (struct session *)calloc(1, sizeof *session);
    volatile char *bytes = (char *)session;
    FAULT(for (const char *input = too_long; (*bytes++ = *input); input++));
    return session->level == 1;
}

SCENARIO(the_loop_runs_into_the_next_struct) {
    struct session sessions[2] = {{"", 2}, {"", 2}};
    volatile char *bytes = (char *)&sessions[0];
    size_t extra = 0;
    FAULT(extra = 17);
    for (size_t index = 0; index < sizeof *sessions + extra; index++)
        bytes[index] = 1;
    return sessions[1].level == 1;
}

SCENARIO(a_read_does_not_vouch_for_earlier_damage) {
    struct session session = {"", 2};
    void *bytes = &session;
    FAULT(overflow(session.name));
    read_full(-1, bytes, sizeof session);
    return session.level == 1;
}
