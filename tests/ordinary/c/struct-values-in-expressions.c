// Structs with callbacks are used as values: members of a result, results of an assignment, and members of a union.
// RUN: %same-as-plain
#include "ordinary.h"

struct step {
    operation run;
    int input;
};
struct plan {
    struct step first;
    operation rest[2];
};
union event {
    struct step step;
    long code;
};
struct tagged_event {
    int tag;
    union event event;
};

volatile int one = 1;

NOINLINE struct step make_step(operation run) {
    return (struct step){run, 5};
}
NOINLINE struct plan make_plan(void) {
    return (struct plan){{twice, 3}, {square, negate}};
}
NOINLINE int run_at(const struct step *step) {
    return step->run(step->input);
}
NOINLINE int run_copy(struct step step) {
    return run_at(&step);
}

NOINLINE void members_of_values(void) {
    struct step initialised = make_plan().first, assigned;
    assigned = make_plan().first;
    printf("%d %d %d\n", run_at(&initialised), run_at(&assigned), run_copy(make_plan().first));
    struct plan plan = make_plan(), other = {{negate, 4}}, copy;
    struct step chosen = (one ? plan : other).first;
    printf("%d\n", run_at(&chosen));
    printf("%d\n", make_plan().rest[one](6));
    printf("%d\n", (copy = plan).rest[one](7));
}

NOINLINE void values_of_assignments(void) {
    struct step source = make_step(square), inner, after_choice, after_comma, after_block;
    after_choice = one ? (inner = source) : source;
    after_comma = ((void)one, inner = source);
    after_block = ({ inner = make_step(negate); });
    printf("%d %d %d %d\n", run_at(&after_choice), run_at(&after_comma), run_at(&after_block), run_at(&inner));
}

// A pointer to a union, suitably converted, points to each of its members.
NOINLINE int run_event(union event event) {
    return run_at((struct step *)&event);
}
NOINLINE int run_tagged_event(struct tagged_event tagged) {
    return run_at((struct step *)((char *)&tagged + __builtin_offsetof(struct tagged_event, event)));
}

int main(void) {
    members_of_values();
    values_of_assignments();
    printf("%d\n", run_event((union event){make_step(twice)}));
    printf("%d\n", run_tagged_event((struct tagged_event){1, {make_step(square)}}));
    return 0;
}
