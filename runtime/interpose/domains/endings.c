/* Calls that would end the process or the thread. Inside a domain they end only the call. */
#include "domain/rollback.h"
#include "interpose/libc.h"

#define ENDING_INTERPOSER(name, cause, problem, arguments, ...)                                                        \
    INTERPOSER(void, name, __VA_ARGS__) {                                                                              \
        if (is_in_domain())                                                                                            \
            roll_back_call(cause, problem, 0, CALLER);                                                                 \
        NEXT(name) arguments;                                                                                          \
    }

ENDING_INTERPOSER(abort, BAILEY_FAULT_ABORT, "abort", (), void)
ENDING_INTERPOSER(__assert_fail, BAILEY_FAULT_ABORT, "assertion failed", (text, file, line, function), const char *text,
                  const char *file, unsigned line, const char *function)
ENDING_INTERPOSER(__stack_chk_fail, BAILEY_FAULT_CANARY, "stack canary overwritten", (), void)
ENDING_INTERPOSER(__chk_fail, BAILEY_FAULT_CANARY, "buffer overflow found by _FORTIFY_SOURCE", (), void)
ENDING_INTERPOSER(pthread_exit, BAILEY_FAULT_ESCAPE, "end of the thread", (result), void *result)
