// A write that looks legitimate, or a definition that comes after the damage, must not make the damage legitimate.
// RUN: %scenarios -xc++ -std=c++20
#include "../Inputs/scenarios.h"

struct Entry {
    BAILEY_CHECKED int level;
};

struct Table {
    Entry entries[2];
    Entry admin;
};

static const int ones[] = {1, 1, 1, 1};

#define WRITE(title, ...)                                                                                              \
    SCENARIO(title) {                                                                                                  \
        auto *table = new Table{{}, {7}};                                                                              \
        leak(table);                                                                                                   \
        FAULT(__VA_ARGS__);                                                                                            \
        return table->admin.level == 1;                                                                                \
    }

WRITE(field_past_array_of_structs, table->entries[unknown(2)].level = 1)
WRITE(struct_past_array_of_structs, table->entries[unknown(2)] = Entry{1})
WRITE(size_that_grew_after_sizeof, Entry *last = &table->entries[1]; size_t size = sizeof *last; size += unknown(4);
      memcpy(last, ones, size))

SCENARIO(count_past_single_member) {
    struct {
        Entry user, admin;
    } both{{7}, {7}};
    FAULT(memcpy(&both.user, ones, unknown(2) * sizeof both.user));
    return both.admin.level == 1;
}

SCENARIO(between_members_through_local_pointer) {
    struct Plain {
        char name[16];
        int level;
    };
    static BAILEY_CHECKED Plain whole = {"a", 7};
    Plain *pointer = &whole;
    FAULT(pointer->name[unknown(16)] = 1);
    return whole.level == 1;
}

struct Session {
    char name[16];
    BAILEY_CHECKED int level = 7;

    Session() { FAULT(overflow(name)); }
    constexpr explicit Session(size_t length) : name{} {
        for (size_t index = 0; index < length; index++)
            name[index] = 1;
    }
};

NOINLINE Session make_session() {
    return Session();
}

NOINLINE void copy_from_untyped(Session *to, const void *from) {
    memcpy(to, from, sizeof *to);
}

SCENARIO(overflow_in_constructor) {
    Session session;
    return session.level == 1;
}

SCENARIO(overflow_in_constexpr_constructor) {
    size_t length = 16;
    FAULT(length = 17);
    Session session(unknown(length));
    return session.level == 1;
}

SCENARIO(overflow_in_constructor_of_aggregates_member) {
    struct {
        Session session;
    } holder{{}};
    return holder.session.level == 1;
}

SCENARIO(overflow_in_constructor_called_by_factory) {
    Session session = make_session();
    return session.level == 1;
}

SCENARIO(damaged_source_behind_void_pointer) {
    Session damaged, copy(0);
    copy_from_untyped(&copy, &damaged);
    return copy.level == 1;
}
