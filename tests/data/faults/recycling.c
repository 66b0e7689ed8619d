// Objects that come from pools, containers and mappings raise no alarm, and are checked from then on.
// RUN: %scenarios -D_GNU_SOURCE
// RUN: %scenarios -xc++
// RUN: %bailey-cc -O2 -D_GNU_SOURCE -I%support %s -o %t && %bailey inspect --all %t | FileCheck %s
// CHECK-DAG: a call may have cleared checked data
// CHECK-DAG: checked data lies in shared memory
#include "../Inputs/scenarios.h"

#include <sys/mman.h>

struct session {
    char name[16];
    BAILEY_CHECKED int level;
    BAILEY_CHECKED int user;
};

enum { PAGE = 4096 };

static void *next_item;

NOINLINE static void *item(bool clears) {
    return memset(next_item, 0, clears ? sizeof(struct session) : 0);
}

NOINLINE static void *zeroed(size_t count, size_t size) {
    return calloc(count, size);
}

NOINLINE static int level_of(struct session session) {
    return session.level;
}

static void *mapped(int protection) {
    return mmap(NULL, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

SCENARIO(a_container_clears_an_item_for_its_next_use) {
    struct session own = {"a", 5, 6};
    next_item = &own;
    struct session *session = (struct session *)item(true);
    REQUIRE(session->level == 0 && level_of(*session) == 0);
    FAULT(overflow(session->name));
    return session->level == 1;
}

SCENARIO(a_cleared_item_waits_in_an_untyped_pointer) {
    struct session own = {"a", 5, 6};
    next_item = &own;
    void *untyped = item(true);
    REQUIRE(untyped);
    struct session *session = (struct session *)untyped;
    REQUIRE(session->level == 0);
    FAULT(overflow(session->name));
    return ((struct session *)untyped)->level == 1;
}

SCENARIO(a_cleared_item_is_moved_over_another) {
    next_item = mapped(PROT_READ | PROT_WRITE);
    struct session *first = (struct session *)item(true);
    first->level = 5;
    next_item = first + 1;
    ((struct session *)item(true))->name[0] = 'b';
    memmove((char *)next_item - sizeof *first, next_item, unknown(sizeof *first));
    REQUIRE(first->name[0] == 'b' && first->level == 0);
    FAULT(overflow(first->name));
    return first->level == 1;
}

NOINLINE __attribute__((malloc)) static void *tagged(int tag, size_t size) {
    return tag ? next_item = (char *)next_item - size : NULL;
}

SCENARIO(a_number_before_the_size_is_no_count) {
    next_item = (char *)mapped(PROT_READ | PROT_WRITE) + PAGE;
    struct session *first = (struct session *)tagged(1000, sizeof *first);
    first->level = 5;
    FAULT(overflow(first->name));
    REQUIRE((struct session *)tagged(2, sizeof *first) < first);
    return first->level == 1;
}

NOINLINE static void *item_at(size_t index, size_t size) {
    return memset((char *)next_item + (index * size), 0, unknown(0));
}

SCENARIO(an_index_before_the_size_is_no_count) {
    struct session own[4] = {{"a", 5, 6}, {"b", 5, 6}, {"c", 5, 6}, {"d", 5, 6}};
    next_item = own;
    REQUIRE(((struct session *)item_at(2, sizeof *own))->level == 5);
    FAULT(copy_unbounded(own[3].name, "0123456789abcdef\0\0\0", 20));
    return own[3].level == 0;
}

SCENARIO(an_overflow_of_zeroes_is_no_clearing) {
    struct session own = {"a", 5, 6};
    next_item = &own;
    FAULT(copy_unbounded(own.name, "0123456789abcdef\0\0\0\0\0\0\0", 24));
    return ((struct session *)item(false))->level == 0;
}

SCENARIO(an_item_is_looked_up_while_its_page_is_closed) {
    struct session *session = (struct session *)(next_item = mapped(PROT_READ | PROT_WRITE));
    session->level = 5;
    REQUIRE(mprotect(session, PAGE, PROT_NONE) == 0 && (session = (struct session *)item(false)));
    REQUIRE(mprotect(session, PAGE, PROT_READ | PROT_WRITE) == 0);
    FAULT(overflow(session->name));
    return session->level == 1;
}

// The level is never stored, and is read only in a copy.
#define THEN_COPIED(title, ...)                                                                                        \
    SCENARIO(title) {                                                                                                  \
        struct session *session = __VA_ARGS__;                                                                         \
        session->user = 6;                                                                                             \
        FAULT(overflow(session->name));                                                                                \
        return level_of(*session) == 1;                                                                                \
    }

THEN_COPIED(from_a_wrapper_of_calloc, (struct session *)zeroed(50, sizeof *session) + 7)
THEN_COPIED(with_more_bytes_after_it, (struct session *)zeroed(1, sizeof *session + unknown(9)))
THEN_COPIED(from_a_mapping,
            (struct session *)mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))

SCENARIO(a_mapping_fails_or_is_only_reserved) {
    struct session *session = (struct session *)mmap(NULL, sizeof *session, PROT_READ, MAP_PRIVATE, -1, 0);
    REQUIRE(session == MAP_FAILED);
    session = (struct session *)mmap(NULL, sizeof *session, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(session, PAGE, PROT_READ | PROT_WRITE) == 0);
    FAULT(overflow(session->name));
    return session->level == 1;
}

SCENARIO(a_mapped_file_holds_sessions) {
    const struct session saved[2] = {{"a", 5, 0}, {"b", 6, 0}};
    int file = memfd_create("sessions", 0);
    REQUIRE(write(file, saved, sizeof saved) == sizeof saved);
    struct session *sessions = (struct session *)mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    REQUIRE(sessions[1].level == 6 && pwrite(file, saved, sizeof *saved, sizeof *saved) > 0 && sessions[1].level == 5);
    FAULT(overflow(sessions[1].name));
    return sessions[1].level == 1;
}

SCENARIO(a_mapping_is_tested_before_it_has_a_type) {
    const struct session saved = {"a", 5, 0};
    int file = memfd_create("session", 0);
    REQUIRE(write(file, &saved, sizeof saved) == sizeof saved);
    void *start = NULL;
    REQUIRE((start = mmap(NULL, sizeof saved, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0)) != MAP_FAILED);
    struct session *session = (struct session *)start;
    session->name[0] = 'b';
    REQUIRE(session->level == 5);
    FAULT(overflow(session->name));
    return session->level == 1;
}

struct session *share(void) {
    return (struct session *)mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}
