/* The contract between libbailey and the gate of `bailey run`. It shares the version of log.h. */
#pragma once

/* In its sixth argument, this marks a call that is made only because of `bailey run`. The program's own seccomp filter
 * was not written for such a call, so the gate judges it instead. It is also a valid offset for an anonymous mmap. */
#define GATE_ADDED_CALL 0x4241494c45590000
/* The same for the few harmless calls that pass with no judging. Other calls ignore this mark, since a signal handler
 * may start with it still in its register. */
#define GATE_HARMLESS_CALL 0x4241494c45591000

/* madvise(the call's six arguments, its count, GATE_REST_ADVICE, its number, when it began) has the gate finish a
 * transfer that a signal may have cut short, and returns the total. */
#define GATE_REST_ADVICE 0x42414954
/* While the stub makes a call, the word this far above the stack pointer says when it began: nanoseconds by
 * CLOCK_MONOTONIC_COARSE. */
#define GATE_START_ON_STACK 24
