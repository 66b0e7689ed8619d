/* The runtime's one pthread key, whose destructor cleans up after a thread. */
#pragma once

#include "base/base.h"

/* Makes the key if there is none. Returns 0 or an errno. */
int watch_thread_exits(void);
/* Whether this copy of the runtime has made it. After dlmopen, another copy's libc would have keys of its own. */
bool watches_thread_exits(void);
/* Has the calling thread run the clean-ups when it ends. Called from one of them, it asks for another round. */
void clean_up_at_thread_exit(void);

/* The clean-ups, in order. They are bound at link time, as those in hooks.h are, and each may find nothing to do. */
void data_end_thread(void);
void isolation_end_thread(void);
void domains_end_thread(void);
void release_stack_of_thread(void);
