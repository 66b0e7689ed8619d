// Plain code may put a function whose address it takes in a slot that has a record, and one that it was given in a slot
// that has none. An overflow to any other function is stopped.
// RUN: %plain -O2 -DPLAIN -fPIC -shared %s -o %t.so
// RUN: %plain -O2 %t.so %s -o %t.plain && %bailey-cc -O0 %t.so %s -o %t.O0 && %bailey-cc -O2 %t.so %s -o %t.O2
// RUN: for route in only-called libc given never-given; do \
// RUN:   %t.plain $route | FileCheck %s --check-prefix=PLAIN && \
// RUN:   %aborts %t.O0 $route | FileCheck %s --implicit-check-not='{{^}}diverted' && \
// RUN:   %aborts %t.O2 $route | FileCheck %s --implicit-check-not='{{^}}diverted' || exit 1; \
// RUN: done
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: {{function-pointer|stale-pointer}}:
#include "Inputs/fault.h"

#include <dlfcn.h>

void plain_override(void *session), plain_keep(void (*function)(void)), only_called(void);

#ifdef PLAIN
int (*kept_libc)(void) = getpid;

void only_called(void) {
    mark("diverted");
}
void plain_override(void *session) {
    ((struct session *)session)->greet = intended;
}
void plain_keep(void (*function)(void)) {
    if (!function)
        only_called();
}
#else
int main(int argc, char **argv) {
    struct session *session = calloc(1, sizeof *session);
    session->greet = intended;
    plain_override(session);
    greet(session);
    if (strcmp(argv[1], "only-called") == 0)
        write_word(session->name, sizeof session->name, (uintptr_t)dlsym(RTLD_DEFAULT, "only_called"));
    if (strcmp(argv[1], "libc") == 0)
        write_word(session->name, sizeof session->name, (uintptr_t)dlsym(RTLD_DEFAULT, "getpid"));
    if (strcmp(argv[1], "given") == 0)
        plain_keep(diverted), overflow(session);
    if (strcmp(argv[1], "never-given") == 0)
        overflow(session = calloc(1, sizeof *session));
    greet(session);
    mark("diverted");
}
#endif
