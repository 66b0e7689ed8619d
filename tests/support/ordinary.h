/* What the tests of ordinary programs share. %same-as-plain puts this folder on the include path. */
#ifndef BAILEY_TESTS_ORDINARY_H
#define BAILEY_TESTS_ORDINARY_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* On a function with external linkage, this keeps what it is given in memory at -O2. */
#define NOINLINE __attribute__((noinline))

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Like assert, but meant for expressions with side effects. */
#define REQUIRE(condition)                                                                                             \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                                    \
            exit(1);                                                                                                   \
        }                                                                                                              \
    } while (0)

/* Three callbacks that give different answers, so that calling the wrong one shows in the output. */
typedef int (*operation)(int);

static inline int twice(int x) {
    return 2 * x;
}

static inline int square(int x) {
    return x * x;
}

static inline int negate(int x) {
    return -x;
}

static inline operation nth_operation(unsigned long n) {
    return n % 3 == 0 ? twice : n % 3 == 1 ? square : negate;
}

/* A buffer beside a callback. As a local, it moves to the data stack. */
struct job {
    char name[16];
    operation run;
    int input;
};

/* Each file has its own copy of these, hardened or not as the file is. `used` keeps their arguments in memory. */
__attribute__((noinline, used)) static void init_job(struct job *job, int n) {
    memset(job->name, 'a' + n % 26, sizeof job->name);
    job->run = nth_operation(n);
    job->input = n % 100 + 3;
}

__attribute__((noinline, used)) static int run_job(const struct job *job) {
    /* A name that is no longer one repeated letter means that two frames were given the same memory. */
    REQUIRE(memcmp(job->name, job->name + 1, sizeof job->name - 1) == 0);
    return job->run(job->input);
}

#endif
