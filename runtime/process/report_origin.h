/* The parts of a report that say which program made it, and through which calls. Only one thread at a time may be
 * here. */
#pragma once

#include "base/backtrace.h"
#include "base/text.h"

/* These two add members to a JSON object that has some already. Outer frames that do not fit are left out. */
void add_executable_members(struct text *json);
void add_backtrace_member(struct text *json, const struct backtrace *trace);

void add_backtrace_lines(struct text *text, const struct backtrace *trace);
