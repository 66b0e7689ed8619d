#pragma once

#include "base/base.h"

struct violation {
    const char *kind;
    const char *problem; /* reads on into " in FUNCTION (FILE:LINE)" */
    const char *site;
    uintptr_t slot;          /* 0 if the value came from no known slot */
    uintptr_t expected;      /* the value that was expected, if `expectation` is NULL */
    const char *expectation; /* what was expected, in words */
    uintptr_t found;
    bool is_data;   /* the values are numbers, and the site ends with a name in place of an ignore list entry */
    bool is_secret; /* the values are withheld */
};

/* Ends the process or the domain's call, or returns under on_violation=log. */
void report_violation(const struct violation *violation);

/* An access or a call that isolation forbids. It has no values, since they might be secret. */
struct breach {
    const char *kind;
    const char *problem;
    const char *site; /* if NULL, the instruction gives the place */
    uintptr_t instruction;
    uintptr_t address;
    const char *access; /* "read" or "write"; NULL if it was no access */
    const char *advice; /* what to do about it, or NULL */
};

/* Ends the process or the domain's call, whatever on_violation says. */
_Noreturn void report_breach(const struct breach *breach);

/* Reports a rollback: for the violation if it has a kind, and otherwise for the breach. Repeats at the same place are
 * only counted. */
void report_rollback(const struct violation *violation, const struct breach *breach);
