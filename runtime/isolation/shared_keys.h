#pragma once

#include "isolation/state.h"

/* In the child of a fork, for a region that a thread which is gone had put on one key with others. */
void leave_lost_threads_key(struct region HIDDEN *region);
/* Frees a key that regions have borrowed, and allocates it again. -ENOSPC if there is none, or all stay open. */
int take_back_borrowed_key(bool may_wait);
