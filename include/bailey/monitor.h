/* A program's own events, for a policy in the monitor of `bailey run`. See docs/reference/monitor.md. */
#ifndef BAILEY_MONITOR_H
#define BAILEY_MONITOR_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The call counter adds up the values. Channels from BAILEY_CHANNEL_FIRST_FREE on will never be Bailey's own. */
#define BAILEY_CHANNEL_CALLS 1
#define BAILEY_CHANNEL_FIRST_FREE 1024

/* Nonzero under `bailey run`. */
int bailey_is_monitored(void);

/* Appends an event to the log, which the monitor judges before the next system call with an outside effect. It cannot
 * fail, is safe in a signal handler, and does nothing without a monitor. */
void bailey_send(uint32_t channel, uint64_t value);

#ifdef __cplusplus
}
#endif

#endif
