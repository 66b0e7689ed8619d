// One suite for every mechanism. Each scenario runs in a process of its own, which has made no vault yet.
#ifndef SUITE_H
#define SUITE_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <bailey/vault.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, SIZE = 2 * PAGE };
#define SECRET "open sesame"

// Where a scenario applies: on which mechanisms, and to which kinds of vault. PLAIN is memory with no protection.
enum {
    PLAIN = 1,
    PAGES = 2,
    PKEY = 4,
    GUARD = 8,
    SMAP = 16, // in either ring
    SEALED = 32,
    READABLE = 64,
    HARDWARE = PAGES | PKEY | SMAP,
    PER_THREAD = PKEY | GUARD | SMAP,
    ALL = PAGES | PKEY | GUARD | SMAP,
    BOTH = SEALED | READABLE,
};

struct scenario {
    const char *name;
    void (*run)(void);
    unsigned where;
    const char *report; // it must be stopped with this text; on plain memory it must run to its end
    int signal;         // or it must die by this signal, with no report, on plain memory too
    struct scenario *next;
};

void add_scenario(struct scenario *scenario);

#define DEFINE_SCENARIO(name, where, report, signal)                                                                   \
    static void name(void);                                                                                            \
    __attribute__((constructor)) static void add_##name(void) {                                                        \
        static struct scenario scenario = {#name, name, where, report, signal, NULL};                                  \
        add_scenario(&scenario);                                                                                       \
    }                                                                                                                  \
    static void name(void)
#define WORKS(name, where) DEFINE_SCENARIO(name, where, NULL, 0)
#define IS_STOPPED(name, where, report) DEFINE_SCENARIO(name, (where) | PLAIN, report, 0)
#define DIES(name, where, signal) DEFINE_SCENARIO(name, (where) | PLAIN, NULL, signal)

#define EXPECT(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define FAILS_WITH(error, call) EXPECT((errno = 0, (intptr_t)(call) == -1 && errno == (error)))
#define GIVES_NULL(error, call) EXPECT((errno = 0, (call) == NULL && errno == (error)))
_Noreturn void fail(const char *file, int line, const char *condition);

extern unsigned mechanism, flags;
extern const char *mechanism_name;
// Whether BAILEY_OPTIONS names that mechanism for the records.
bool records_are(const char *name);

// make_vault sets these. The vault is closed, and starts with SECRET.
extern bailey_vault *vault;
extern char *bytes;
void make_vault(void);
void expect_intact(void);

// syscall(), as foreign code calls it. Guarded code would be stopped before it got that far.
long foreign_syscall(long number, ...);
// Asks the kernel to clear a byte, which tests the thread's right without ending the process.
bool can_write(char *start);
static inline void poke(char *start) {
    ((volatile char *)start)[PAGE] = 1;
}

void in_thread(void *(*run)(void *), void *argument);
void handle(int number, void (*handler)(int), int action_flags);
void expect_clean_exit(pid_t child);

#endif
