/* Reports as text on standard error, and as JSON in the report file. Only one thread at a time may be here. */
#pragma once

#include "base/places.h"
#include "process/report.h"

enum report_action { ACTION_ABORT, ACTION_LOG, ACTION_ROLLBACK };

/* Each returns the place that it named, which lasts until the next call. */
const struct place *write_violation(const struct violation *violation, enum report_action taken);
const struct place *write_breach(const struct breach *breach, enum report_action taken);

void write_repeats(const char *kind, const struct place *place, uint64_t count);
