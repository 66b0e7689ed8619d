/* Changes to what a thread has open. */
#ifndef BAILEY_ISOLATION_RIGHTS_H
#define BAILEY_ISOLATION_RIGHTS_H

#include "isolation/threads.h"

/* Around a signal handler, which the address of its frame identifies. If it never returns, all stays closed. */
void rights_suspend(uintptr_t signal_frame);
void rights_resume(uintptr_t signal_frame);

/* These two need signals blocked, and disregard nesting. */
void rights_close_all(struct thread_block HIDDEN *thread);
void rights_revoke(region_id id);

#endif
