// One hardened library sets callbacks, a second moves them and a third calls them, linked or loaded locally.
// RUN: %same-as-plain --library=SETTER --library=MOVER --library=CALLER -Wl,--no-as-needed
// RUN: %same-as-plain --plugin=SETTER --plugin=MOVER --plugin=CALLER --foreign-main
#include "ordinary.h"
#include <dlfcn.h>

#if defined(SETTER)
void *stage(void *unused) {
    struct job *job = malloc(sizeof *job);
    *job = (struct job){"", square, 7};
    return job;
}
#elif defined(MOVER)
void *stage(void *given) {
    struct job *jobs = realloc(given, 100000 * sizeof *jobs);
    jobs[1] = jobs[0];
    jobs[0].run = negate;
    return jobs;
}
#elif defined(CALLER)
void *stage(void *given) {
    struct job *jobs = given;
    printf("%d %d\n", jobs[0].run(3), jobs[1].run(4));
    free(jobs);
    return NULL;
}
#else
int main(void) {
    const char *names[] = {"./libsetter.so", "./libmover.so", "./libcaller.so"};
    void *data = NULL;
    for (int i = 0; i < 6; i++) {
        void *library = dlopen(names[i % 3], RTLD_NOW | RTLD_LOCAL);
        REQUIRE(library);
        data = ((void *(*)(void *))dlsym(library, "stage"))(data);
    }
    return 0;
}
#endif
