// domains EMPTY_PROGRAM ROUNDS: times calls and rollbacks under the mechanism that BAILEY_OPTIONS names. Prints a line
// for each operation in each round: its name, its nanoseconds, and those of a fork and a wait, measured beside it.
#include <bailey/domain.h>
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, SMALL_LOAN = 64 };
static const double SHORTEST_NS = 2e6;

static bailey_domain *domain;
static _Alignas(PAGE) char lent[PAGE];
static bailey_range loan = {lent, PAGE};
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

static void expect(int status, int expected) {
    if (status != expected)
        errx(1, "a call gave %d, not %d", status, expected);
}

static void empty_call(void) {
    expect(bailey_domain_call(domain, do_nothing, NULL, NULL), BAILEY_OK);
}

static void call_with_loan(void) {
    expect(bailey_domain_call_lending(domain, store, lent, NULL, &loan, 1), BAILEY_OK);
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

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_one(void (*operation)(void)) {
    operation(); // A fork leaves every page to be copied at its next write.
    double start = now_ns(), elapsed = 0;
    long done = 0;
    for (long batch = 1; elapsed < SHORTEST_NS; done += batch, batch *= 2, elapsed = now_ns() - start)
        for (long index = 0; index < batch; index++)
            operation();
    return elapsed / (double)done;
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
    if (guarded)
        loan.size = SMALL_LOAN;
    get_reports_over_with();

    const struct {
        const char *name;
        void (*run)(void);
    } operations[] = {
        {"empty call", empty_call},
        {guarded ? "call with a loan of 64 bytes" : "call with a loan of one page", call_with_loan},
        {"rollback after a signal", rollback_after_signal},
        {guarded ? "rollback after a guard check" : "rollback after a stray write", rollback_after_write},
        {"restart", restart},
    };
    for (long round = 0; round < rounds; round++) {
        for (size_t index = 0; index < sizeof operations / sizeof *operations; index++) {
            double fork_ns = round % 2 ? time_one(fork_and_wait) : 0;
            double ns = time_one(operations[index].run);
            if (round % 2 == 0)
                fork_ns = time_one(fork_and_wait);
            printf("%s\t%.2f\t%.2f\n", operations[index].name, ns, fork_ns);
        }
    }
    _exit(fflush(stdout) != 0); // exit would report how often each rollback was repeated
}
