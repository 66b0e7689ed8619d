/* The few calls that go from a lower layer to a higher one. They are bound at link time, so none is a writable function
 * pointer. Each may be called whether or not its feature is in use. */
#pragma once

#include <signal.h>

#include "process/report.h"

/* start.c */

/* For an entry point that hardened code may reach before the runtime's constructor has run. */
void start_runtime(void);

/* log/ */

/* Tell the monitor of `bailey run` about a violation that the process outlives, and give it a report's JSON line. */
void log_tolerated(const struct violation *violation);
void log_report(const char *line, size_t length);

/* isolation/ */

/* Reports a SIGSEGV in a region or in protected records. True if the access should only be tried again. */
bool isolation_settle_fault(const siginfo_t *info, ucontext_t *frame);

struct keys_on_entry {
    uint32_t pkru, open_by_right;
};

/* Around the program's signal handler, which starts with every region closed. */
struct keys_on_entry isolation_suspend(const ucontext_t *frame);
void isolation_resume(ucontext_t *frame, struct keys_on_entry on_entry, uintptr_t handler);

/* isolation/smap/ */

extern __attribute__((visibility("hidden"))) const struct mechanism smap_mechanism;

/* Around a write to hidden memory under records=smap. smap_begin_writing returns 0 if the thread is writing already. */
KEEPS_REGISTERS uint32_t smap_begin_writing(void);
KEEPS_REGISTERS void smap_end_writing(void);

/* records/ */

/* Only for start-up. They leave every change of a record to the runtime: the first for slots and checked data, and the
 * second for return addresses. Checks stay inline. */
void records_end_inline_writes(void);
void records_end_inline_returns(void);

/* records/data/ */

/* Before a longjmp between these stack pointers. */
void data_follow_jump(uintptr_t from, uintptr_t to);

/* domain/. Hot paths go through domains.h, which first tests inline whether the process has a domain. */

bool is_in_some_domain(void);
/* Whether the thread's domain, if it is in one, may make the access. Vaults and records are judged elsewhere. */
bool domain_allows(uintptr_t start, size_t size, unsigned access);
/* The key that a domain's pages have at this address, or 0. */
int domain_key_at(uintptr_t address);

struct module;
/* Whether one of the libraries of the thread's domain, if it is in one, passes the test. */
bool any_own_instance(bool (*test)(const struct module *, const void *), const void *context);

/* Each rolls the thread's domain back, and so returns only if the thread is in no domain. */
void roll_back_violation(const struct violation *violation);
void roll_back_breach(const struct breach *breach);

/* Each rolls the thread's domain back if its stack is wrong, and otherwise returns. Call require_stack before taking a
 * lock, which a later rollback for lack of stack would leave held. */
void roll_back_unless_on_own_stack(uintptr_t stack_pointer, uintptr_t return_address);
void require_stack(void);

/* Around work in libc that holds a lock, which no deadline may cut short. Needs HIDDEN_WRITING. Returns the old
 * setting. */
bool set_uninterruptible(bool is_set);

/* Calls the function with the runtime's own rights, as if the thread were in no domain. */
void call_outside_domain(void (*function)(uintptr_t, const struct bailey_layout *), uintptr_t object,
                         const struct bailey_layout *layout);

/* The first step in handling a fault. True if the signal has been dealt with. A rollback does not return at all. */
bool domain_settle_signal(int number, const siginfo_t *info, ucontext_t *frame);

/* The last step of every stand-in for a signal's handler. */
void domain_leave_handler(void *frame);

struct suspension {
    uint32_t arena, number;
    char system_calls;
    int *errno_place;
};

/* Around the program's signal handler, which runs outside any domain. */
struct suspension domain_suspend(const void *frame);
void domain_resume(struct suspension saved);

struct sealed_frames {
    ucontext_t *copy;
    uint8_t key;
};

/* Closer around it still, since the frame cannot be read in between. */
struct sealed_frames domain_hide_frames(ucontext_t *frame);
void domain_restore_frames(ucontext_t *frame, struct sealed_frames hidden);

/* interpose/domains/ */

/* Whether the function is an interposer that checks its own accesses, so that a domain on guard may call it. */
bool is_made_for_domains(uintptr_t function);
