// domains EMPTY_PROGRAM ROUNDS: times calls and rollbacks under the mechanism that BAILEY_OPTIONS names. Prints a line
// for each operation in each round: its name, its nanoseconds, and those of a fork and a wait, measured beside it.
#include "timing.h"

#include <bailey/domain.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, SMALL_LOAN = 64, BLOCKS = 16, BLOCK = 256, ERRNO_WRITES = 100 };

static bailey_domain *domain;
static _Alignas(PAGE) char lent[PAGE];
static char outside;
static const char *empty_program;

static long do_nothing(void *unused) {
    (void)unused;
    return 0;
}

static long store(void *place) {
    return *(volatile char *)place = 1;
}

static long load(void *place) {
    return *(volatile char *)place;
}

static long set_errno(void *unused) {
    (void)unused;
    for (int value = 0; value < ERRNO_WRITES; value++)
        *(volatile int *)&errno = value;
    return 0;
}

static long fill_heap_and_store(void *place) {
    for (int index = 0; index < BLOCKS; index++) {
        void *volatile block = malloc(BLOCK);
        memset(block, 1, BLOCK);
    }
    return store(place); // NOLINT(clang-analyzer-unix.Malloc): the rollback frees them
}

static void expect(int status, int expected) {
    if (status != expected)
        errx(1, "a call gave %d, not %d", status, expected);
}

static void empty_call(void) {
    expect(bailey_domain_call(domain, do_nothing, NULL, NULL), BAILEY_OK);
}

static void call_with_small_loan(void) {
    expect(bailey_domain_call_lending(domain, store, lent, NULL, &(bailey_range){lent, SMALL_LOAN}, 1), BAILEY_OK);
}

static void call_with_lent_page(void) {
    expect(bailey_domain_call_lending(domain, store, lent, NULL, &(bailey_range){lent, PAGE}, 1), BAILEY_OK);
}

static void call_setting_errno(void) {
    expect(bailey_domain_call(domain, set_errno, NULL, NULL), BAILEY_OK);
}

static void rollback_with_heap(void) {
    expect(bailey_domain_call(domain, fill_heap_and_store, &outside, NULL), BAILEY_ROLLED_BACK);
}

static void rollback_after_signal(void) {
    expect(bailey_domain_call(domain, load, NULL, NULL), BAILEY_ROLLED_BACK);
}

static void rollback_after_write(void) {
    expect(bailey_domain_call(domain, store, &outside, NULL), BAILEY_ROLLED_BACK);
}

// Only the first rollback at each place is reported, and these reports are expected.
static void get_reports_over_with(void) {
    int kept = dup(STDERR_FILENO);
    if (kept < 0 || dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO) < 0)
        err(1, "/dev/null");
    bailey_domain_call(domain, load, NULL, NULL);
    bailey_domain_call(domain, store, &outside, NULL);
    bailey_domain_call(domain, fill_heap_and_store, &outside, NULL);
    dup2(kept, STDERR_FILENO);
}

static void wait_for(pid_t child) {
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        errx(1, "a child process failed");
}

static void fork_and_wait(void) {
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    wait_for(child);
}

// The least that a restart can cost: the program has nothing to load or to recover.
static void restart(void) {
    pid_t child = fork();
    if (child == 0) {
        execl(empty_program, empty_program, (char *)NULL);
        _exit(127);
    }
    wait_for(child);
}

int main(int argc, char **argv) {
    long rounds = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (rounds <= 0)
        errx(2, "usage: domains EMPTY_PROGRAM ROUNDS");
    empty_program = argv[1];
    domain = bailey_domain_create(NULL);
    if (!domain)
        err(1, "bailey_domain_create");
    bool guarded = strcmp(bailey_domain_mechanism(domain), "guard") == 0;
    get_reports_over_with();

    const struct {
        const char *name;
        void (*run)(void);
    } operations[] = {
        {"empty call", empty_call},
        {"call that writes errno 100 times", call_setting_errno},
        {"call with a loan of 64 bytes", call_with_small_loan},
        {"call with a loan of one page", call_with_lent_page},
        {"rollback after a signal", rollback_after_signal},
        {guarded ? "rollback after a guard check" : "rollback after a stray write", rollback_after_write},
        {"rollback that clears a heap of 4 KiB", rollback_with_heap},
        {"restart", restart},
    };
    for (long round = 0; round < rounds; round++)
        for (size_t index = 0; index < sizeof operations / sizeof *operations; index++)
            print_pair(operations[index].name, operations[index].run, fork_and_wait, round);
    _exit(fflush(stdout) != 0); // exit would report how often each rollback was repeated
}
