// A pointer to a libc function leads to a thunk, and the program cannot tell.
// RUN: %same-as-plain --guard=stores --guard=all --foreign-object=FOREIGN
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void release_function(void *);
release_function *foreign_free(void);

#ifdef FOREIGN
release_function *foreign_free(void) {
    return free;
}
#else
static void handler(int number) {
    printf("handler %d\n", number);
}

static inline void call_old_handler(int (*change)(int, const struct sigaction *, struct sigaction *)) {
    struct sigaction old;
    change(SIGUSR1, NULL, &old);
    old.sa_handler(1);
}

int main(void) {
    // libc fills a slot, whether or not the optimiser sees which function is called.
    signal(SIGUSR1, handler);
    __typeof__(sigaction) *volatile unknown_sigaction = sigaction;
    call_old_handler(sigaction);
    call_old_handler(unknown_sigaction);

    release_function *volatile own = free;
    printf("equal %d %d\n", own == free, foreign_free() == free);
    own(strdup("block"));

    void *volatile untyped = (void *)snprintf;
    char text[32];
    ((__typeof__(snprintf) *)untyped)(text, sizeof text, "%d %.1f %s", 1, 2.0, "three");
    puts(text);

    Dl_info found;
    printf("in libc %d\n", dladdr((void *)fclose, &found) && strstr(found.dli_fname, "libc.so"));
}
#endif
