/* Changes to what a thread has open. */
#pragma once

#include "isolation/threads.h"

/* These two need signals blocked, and disregard nesting. */
void rights_close_all(struct thread_block HIDDEN *thread);
void rights_revoke(region_id id);
