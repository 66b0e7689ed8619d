/* What libbailey exports for libbailey-private, which otherwise uses base/ alone. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(default)

/* Reports a violation, and ends the process. The place is the first of the instructions that lies in untrusted code.
 * No address of data is shown, since it may have been computed from a secret. */
_Noreturn void __bailey_report_private(const char *problem, const uintptr_t *instructions, size_t count);

/* The signal dispatcher calls the judge for each SIGSEGV. If the judge returns, the program's own action follows.
 * `is_handled` says whether that action is a handler. */
typedef void fault_judge(const siginfo_t *fault, const ucontext_t *frame, bool is_handled);
void __bailey_judge_faults(fault_judge *judge);

/* From now on, the watcher is told of each block that is about to be freed or resized, with an `undone` of 0. If it
 * returns anything else and the block stays after all, it is called again with that. */
typedef unsigned free_watcher(const void *block, unsigned undone);
void __bailey_watch_frees(free_watcher *watcher);

/* sigaction, by way of the dispatcher even where libc's comes first in the search order. */
int __bailey_sigaction(int number, const struct sigaction *action, struct sigaction *old);

#pragma GCC visibility pop
