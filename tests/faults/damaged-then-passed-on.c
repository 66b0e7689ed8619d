// A damaged pointer keeps its value as it is passed on, and no route makes it fit to call.
// RUN: %plain -O2 %s -o %t.plain && %bailey-cc -O0 %s -o %t.O0 && %bailey-cc -O2 %s -o %t.O2
// RUN: for route in twice variadic choice block default chain void integer union atomic volatile \
// RUN:     initialiser large libc thread; do \
// RUN:   %t.plain $route | FileCheck %s --check-prefix=PLAIN && \
// RUN:   %aborts %t.O0 $route | FileCheck %s --implicit-check-not='{{^}}diverted' && \
// RUN:   %aborts %t.O2 $route | FileCheck %s --implicit-check-not='{{^}}diverted' || exit 1; \
// RUN: done
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: {{function-pointer|stale-pointer}}:
#include "Inputs/fault.h"

#include <pthread.h>
#include <stdarg.h>

typedef void (*handler)(void);
union either {
    handler run;
    long number;
};
struct large {
    handler each[12];
};

volatile int one = 1;
handler first, second;

NOINLINE void call(handler function) {
    function();
}
NOINLINE handler same(handler function) {
    return function;
}
NOINLINE void call_variadic(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    va_arg(arguments, handler)();
    va_end(arguments);
}
NOINLINE void call_void(void *function) {
    ((handler)function)();
}
NOINLINE void call_integer(uintptr_t function) {
    ((handler)function)();
}
NOINLINE void call_union(const union either *either) {
    either->run();
}
NOINLINE void call_large(struct large large) {
    large.each[11]();
}

NOINLINE static void greet_by(const char *route, const struct session *session) {
    static _Atomic(handler) atomic;
    static volatile handler changing;
    static union either either;
    pthread_t thread;
    if (strcmp(route, "twice") == 0)
        call(same(same(session->greet)));
    if (strcmp(route, "variadic") == 0)
        call_variadic(1, session->greet);
    if (strcmp(route, "choice") == 0)
        call(one ? session->greet : intended);
    if (strcmp(route, "block") == 0)
        ({ session->greet; })();
    if (strcmp(route, "default") == 0)
        (session->greet ?: intended)();
    if (strcmp(route, "chain") == 0)
        second = first = session->greet, call(second);
    if (strcmp(route, "void") == 0)
        call_void((void *)session->greet);
    if (strcmp(route, "integer") == 0)
        call_integer((uintptr_t)session->greet);
    if (strcmp(route, "union") == 0)
        either.run = session->greet, call_union(&either);
    if (strcmp(route, "atomic") == 0)
        atomic = session->greet, atomic();
    if (strcmp(route, "volatile") == 0)
        changing = session->greet, changing();
    if (strcmp(route, "initialiser") == 0)
        call_union(&(union either){session->greet});
    if (strcmp(route, "large") == 0)
        call_large((struct large){.each[11] = session->greet});
    if (strcmp(route, "libc") == 0)
        qsort((int[]){1, 2}, 2, sizeof(int), (int (*)(const void *, const void *))session->greet);
    if (strcmp(route, "thread") == 0 && pthread_create(&thread, NULL, (void *(*)(void *))session->greet, NULL) == 0)
        pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    struct session session = {"a", intended};
    greet_by(argv[1], &session);
    overflow(&session);
    greet_by(argv[1], &session);
}
