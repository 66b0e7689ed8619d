/* smap: the process runs in supervisor mode in a virtual machine of its own. What is isolated lies in user pages, which
 * a thread can reach only while its AC flag is set. This is all that the rest of the runtime needs to know. */
#pragma once

#include "isolation/state.h"

const char *smap_obstacle(void);

/* The last part of start-up. If an option names smap, this returns inside the virtual machine. */
void smap_start(void);
