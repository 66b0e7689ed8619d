/* Many fault scenarios in one program, in C or C++:
 *
 *     SCENARIO(name) {
 *         ...
 *         FAULT(statement);
 *         return whether the program now takes the wrong decision;
 *     }
 *
 * Each runs twice, in a child. Without its fault it must decide rightly and in silence, so it is a test of legal use
 * too. With the fault, `PROGRAM plain` must decide wrongly, and `PROGRAM hardened` must die with a data report, after
 * the fault and before the decision. A second argument runs only the scenario of that name. */
#ifndef BAILEY_TESTS_SCENARIOS_H
#define BAILEY_TESTS_SCENARIOS_H

#include "ordinary.h"

#include <bailey/data.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/wait.h>
#include <unistd.h>

struct scenario {
    const char *name;
    bool (*decides_wrongly)(void);
};

static struct scenario scenarios[1024];
static size_t scenario_count;
static volatile bool faulty;

#define SCENARIO(name)                                                                                                 \
    static bool name(void);                                                                                            \
    __attribute__((constructor)) static void add_##name(void) {                                                        \
        REQUIRE(scenario_count < COUNT(scenarios));                                                                    \
        const struct scenario added = {#name, name};                                                                   \
        scenarios[scenario_count++] = added;                                                                           \
    }                                                                                                                  \
    static bool name(void)

#define FAULT(...)                                                                                                     \
    do {                                                                                                               \
        if (faulty) {                                                                                                  \
            mark("fault\n");                                                                                           \
            __VA_ARGS__;                                                                                               \
            __asm__ volatile("" ::: "memory");                                                                         \
        }                                                                                                              \
    } while (0)

/* Unbuffered, so that a marker is not lost when the process is killed. */
static void mark(const char *marker) {
    REQUIRE(write(STDOUT_FILENO, marker, strlen(marker)) > 0);
}

/* A size or an index that came from outside. */
static inline size_t unknown(size_t value) {
    __asm__ volatile("" : "+r"(value));
    return value;
}

/* An address as a leak would give it: the compiler cannot tell what it leads to. */
NOINLINE static uintptr_t leak(const volatile void *data) {
    return unknown((uintptr_t)data);
}

/* An index far outside some other buffer. */
NOINLINE static void stray_write(uintptr_t address, char byte) {
    static char buffer[16];
    volatile char *bytes = (char *)leak(buffer);
    bytes[address - leak(buffer)] = byte;
}

/* A byte at a time, as a parser with no bounds check would. */
NOINLINE static void copy_unbounded(char *buffer, const void *input, size_t size) {
    volatile char *bytes = buffer;
    for (size_t index = 0; index < size; index++)
        bytes[index] = ((const char *)input)[index];
}

/* Runs four bytes past the end of a 16-byte buffer, and leaves the int 1 there. */
static inline void overflow(char *buffer) {
    copy_unbounded(buffer, "0123456789abcdef\1\0\0", 20);
}

/* Fills a block that was just freed with bytes from outside. */
NOINLINE static void reuse(uintptr_t freed, const void *input, size_t size) {
    char *buffer = (char *)malloc(size);
    REQUIRE(leak(buffer) == freed);
    copy_unbounded(buffer, input, size);
}

/* Runs a scenario in a child, and compares how its output starts and how it ends. */
static bool behaves(const struct scenario *scenario, bool with_fault, const char *expected, int expected_signal) {
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        REQUIRE(dup2(ends[1], STDOUT_FILENO) >= 0 && dup2(ends[1], STDERR_FILENO) >= 0);
        faulty = with_fault;
        mark(scenario->decides_wrongly() ? "wrong\n" : "right\n");
        _exit(0);
    }
    close(ends[1]);
    char output[2048] = "";
    size_t size = 0;
    for (ssize_t count; (count = read(ends[0], output + size, sizeof output - 1 - size)) > 0;)
        size += count;
    close(ends[0]);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);

    bool ended_well = expected_signal ? WIFSIGNALED(status) && WTERMSIG(status) == expected_signal : status == 0;
    if (ended_well && strncmp(output, expected, strlen(expected)) == 0)
        return true;
    fprintf(stderr, "FAILED %s %s its fault, with wait status %d:\n%s", scenario->name, with_fault ? "with" : "without",
            status, output);
    return false;
}

int main(int argc, char **argv) {
    REQUIRE(argc > 1 && (strcmp(argv[1], "hardened") == 0 || strcmp(argv[1], "plain") == 0));
    bool hardened = strcmp(argv[1], "hardened") == 0;
    int ran = 0, failed = 0;
    for (const struct scenario *scenario = scenarios; scenario < scenarios + scenario_count; scenario++) {
        if (argc > 2 && strcmp(argv[2], scenario->name) != 0)
            continue;
        ran++;
        failed += !behaves(scenario, false, "right\n", 0) ||
                  !(hardened ? behaves(scenario, true, "fault\nbailey: data: ", SIGABRT)
                             : behaves(scenario, true, "fault\nwrong\n", 0));
    }
    printf("%d scenarios, %d failed\n", ran, failed);
    return !ran || failed;
}

#endif
