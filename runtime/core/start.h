#ifndef BAILEY_CORE_START_H
#define BAILEY_CORE_START_H

/* The part of start-up that needs libc. Only the first call does anything. */
void start_runtime(void);

#endif
