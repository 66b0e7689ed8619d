// A callback that was never set holds a real function, and goes where nothing takes it. Good pointers to that function
// still work.
// RUN: %same-as-plain
#include "ordinary.h"

typedef int (*handler)(int, operation);

static volatile operation hook;

NOINLINE int takes_less(int use) {
    return use;
}
NOINLINE int takes_more(int use, ...) {
    return use;
}
NOINLINE int takes_both(int use, operation run) {
    return use ? run(3) : 0;
}
NOINLINE operation callback_of(const struct job *job) {
    return job->run;
}
NOINLINE operation good_callback(void) {
    return square;
}

int main(void) {
    hook = square;
    struct job *job = malloc(sizeof *job);
    uintptr_t rubbish = (uintptr_t)square;
    for (size_t index = 0; index < sizeof *job; index++)
        ((volatile char *)job)[index] = (char)(rubbish >> (index % 8 * 8));

    volatile handler less = (handler)takes_less;
    less(0, job->run);
    printf("%d\n", takes_both(1, square));
    takes_more(0, job->run);
    printf("%d\n", takes_both(1, good_callback()));
    void (*volatile drops_result)(const struct job *) = (void (*)(const struct job *))callback_of;
    drops_result(job);
    printf("%d\n", good_callback()(4));

    char text[64];
    snprintf(text, sizeof text, "%p %p %lx", job->run, (void *)job->run, (unsigned long)job->run);
    printf("%d %.2s\n", hook(5), text);
    free(job);
}
