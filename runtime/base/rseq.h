#pragma once

/* Turns off restartable sequences for the calling thread and those that it starts. libc then finds the processor's
 * number another way. Returns 0 or an errno. */
int unregister_rseq(void);
