// Plain code calls what it is given with no check, so a damaged pointer is stopped on its way there.
// RUN: %plain -O2 -DPLAIN -c %s -o %t.o
// RUN: %plain -O2 %t.o %s -o %t.plain && %bailey-cc -O0 %t.o %s -o %t.O0 && %bailey-cc -O2 %t.o %s -o %t.O2
// RUN: for route in argument small large result; do \
// RUN:   %t.plain $route | FileCheck %s --check-prefix=PLAIN && \
// RUN:   %aborts %t.O0 $route | FileCheck %s --implicit-check-not='{{^}}diverted' && \
// RUN:   %aborts %t.O2 $route | FileCheck %s --implicit-check-not='{{^}}diverted' || exit 1; \
// RUN: done
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: {{function-pointer|stale-pointer}}:
#include "Inputs/fault.h"

typedef void (*handler)(void);
struct small {
    handler run;
};

void plain_call(handler function), plain_small(struct small small), plain_large(struct session session);
void plain_fetch(handler (*fetch)(void));

#ifdef PLAIN
void plain_call(handler function) {
    function();
}
void plain_small(struct small small) {
    small.run();
}
void plain_large(struct session session) {
    session.greet();
}
void plain_fetch(handler (*fetch)(void)) {
    fetch()();
}
#else
struct session session = {"a", intended};

static handler fetch(void) {
    return session.greet;
}

NOINLINE static void greet_by(const char *route) {
    if (strcmp(route, "argument") == 0)
        plain_call(session.greet);
    if (strcmp(route, "small") == 0)
        plain_small((struct small){session.greet});
    if (strcmp(route, "large") == 0)
        plain_large(session);
    if (strcmp(route, "result") == 0)
        plain_fetch(fetch);
}

int main(int argc, char **argv) {
    greet_by(argv[1]);
    overflow(&session);
    greet_by(argv[1]);
}
#endif
