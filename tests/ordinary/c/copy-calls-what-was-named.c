// The runtime's side of a hardened copy, and of a call through a pointer to one of libc's movers, called by hand.
// RUN: for flags in "" "-no-pie -fno-pic" -static -static-pie; do \
// RUN:     %plain -O2 -fno-builtin -I%support $flags -DFOREIGN -c %s -o %t.o && \
// RUN:     %bailey-cc -O2 -I%support $flags %s %t.o -o %t && %t || exit; done
#include "ordinary.h"
#include <dlfcn.h>
#include <signal.h>

typedef void *copy_function(void *, const void *, size_t);

/* Foreign, so that the compiler adds no event of its own. */
void move_up(void *jobs, size_t size, int way);
void *through_stand_in(const char *name, void *jobs, size_t size);
int calls_of_wrappers(void);
void *copy_early(char *text);

#define WAY_COUNT 5

#ifdef FOREIGN
#define COLD __attribute__((preserve_most))
void *__bailey_copy(void *a, void *b, size_t size, copy_function *named);
COLD void __bailey_carry(void *destination, void *source, size_t size);
COLD void *__bailey_stand_in(void *function);

static int calls;

int calls_of_wrappers(void) {
    return calls;
}

static void *early_wrapper(void *to, const void *from, size_t size) {
    return memmove(to, from, size);
}

void *copy_early(char *text) {
    __bailey_copy(text + 1, text, 2, memmove);
    return __bailey_copy(text + 2, text + 1, 2, early_wrapper);
}

static void *wrapped_memmove(void *to, const void *from, size_t size) {
    calls++;
    return memmove(to, from, size);
}

static void wrapped_bcopy(const void *from, void *to, size_t size) {
    calls++;
    bcopy(from, to, size);
}

static void *libc_function(const char *name, void *otherwise) {
    void *libc = dlsym(RTLD_DEFAULT, "puts") ? dlopen("libc.so.6", RTLD_NOW) : NULL;
    return libc ? dlsym(libc, name) : otherwise;
}

void move_up(void *jobs, size_t size, int way) {
    void *named[WAY_COUNT] = {memmove, libc_function("memmove", memmove), wrapped_memmove, bcopy, wrapped_bcopy};
    char *to = (char *)jobs + sizeof(struct job);
    __bailey_carry(to, jobs, size);
    if (way < 3)
        REQUIRE(__bailey_copy(to, jobs, size, named[way]) == to);
    else
        __bailey_copy(jobs, to, size, named[way]);
}

void *through_stand_in(const char *name, void *jobs, size_t size) {
    REQUIRE(__bailey_stand_in(wrapped_memmove) == wrapped_memmove && !__bailey_stand_in(NULL));
    if (strcmp(name, "realloc") == 0)
        return ((__typeof__(&realloc))__bailey_stand_in(libc_function(name, realloc)))(jobs, 1 << 20);
    if (strcmp(name, "reallocarray") == 0)
        return ((__typeof__(&reallocarray))__bailey_stand_in(reallocarray))(jobs, 2, 1 << 20);
    return ((copy_function *)__bailey_stand_in(libc_function(name, memcpy)))(malloc(size), jobs, size);
}
#else
static struct job *make_jobs(int count) {
    struct job *jobs = calloc(count + 1, sizeof *jobs);
    for (int index = 0; index < count; index++)
        init_job(&jobs[index], index);
    return jobs;
}

static void run_all(const struct job *jobs, int count) {
    for (int index = 0; index < count; index++)
        REQUIRE(run_job(&jobs[index]) == nth_operation(index)((index % 100) + 3));
}

static void move_each_way(int count) {
    for (int way = 0; way < WAY_COUNT; way++) {
        struct job *jobs = make_jobs(count);
        move_up(jobs, count * sizeof *jobs, way);
        run_all(jobs + 1, count);
        free(jobs);
    }
}

/* This runs before any constructor, and in a static program before there is thread-local storage. */
static operation resolve_early(void) {
    char text[] = "early";
    return copy_early(text) && text[1] == 'e' ? twice : negate;
}
int early(int) __attribute__((ifunc("resolve_early")));

static void in_handler(int number) {
    move_each_way(number);
}

int main(void) {
    REQUIRE(early(1) == 2);
    move_each_way(4);
    move_each_way(1000);
    signal(SIGUSR1, in_handler);
    raise(SIGUSR1);
    REQUIRE(calls_of_wrappers() == 6);
    const char *names[] = {"memcpy", "realloc", "reallocarray"};
    for (size_t index = 0; index < COUNT(names); index++)
        run_all(through_stand_in(names[index], make_jobs(9), 9 * sizeof(struct job)), 9);
}
#endif
