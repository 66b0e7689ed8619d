// The remedies that the errors name work, and code that only looks like theirs compiles.
// RUN: %same-as-plain
#include "../Inputs/legal.h"

#include <unistd.h>

static const size_t offsets[] = {bailey_data_untracked_offset(struct session, level), offsetof(struct session, visits)};

static int pipe_with_a_session(void) {
    const struct session sent = {"a", 5, 6, 7};
    int ends[2];
    REQUIRE(pipe(ends) == 0 && write(ends[1], &sent, sizeof sent) > 0);
    return ends[0];
}

static void set_by_offset(void) {
    struct session session = {"a", 1, 2, 3};
    for (size_t index = 0; index < COUNT(offsets); index++) {
        int *option = (int *)((char *)&session + offsets[index]);
        *option = 9;
        bailey_data_define(option, sizeof *option);
    }
    SHOW(read_session(&session));
}

static void lay_over_input(void) {
    _Alignas(struct session) char bytes[sizeof(struct session)];
    REQUIRE(read(pipe_with_a_session(), bytes, sizeof bytes) > 0);
    bailey_data_define(bytes, sizeof bytes);
    SHOW(read_session((struct session *)bytes));
}

static void read_through_own_pointer(void) {
    struct session session = {"a", 1, 2, 3};
    void *bytes = &session;
    REQUIRE(read(pipe_with_a_session(), bytes, sizeof session) > 0);
    SHOW(read_session((struct session *)bytes));
}

int main(void) {
    set_by_offset();
    lay_over_input();
    read_through_own_pointer();
}
