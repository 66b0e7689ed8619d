/* The places that this process has reported, and how often each has come again. A child of fork starts with none. */
#pragma once

#include "base/places.h"

struct origin {
    uintptr_t address; /* of a site, or an instruction */
    const char *kind;
    const char *problem; /* NULL if all of the kind count as one */
};

/* These two take no lock and make no system call. Once the table is full, every place counts as reported. */
bool count_repeat(struct origin origin);
bool was_reported(const char *site);

/* These two need the lock of report.c. */
void start_counting(struct origin origin, const struct place *place);
void write_repeat_counts(void);

bool has_counts(void);
