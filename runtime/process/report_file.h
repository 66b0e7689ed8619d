/* Where JSON reports go: to the file or the system log that report= names, and to `bailey run --report`. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

/* The longest report. The monitor takes lines of up to 16 KiB. */
#define REPORT_BYTES ((size_t)12 << 10)

/* Only for start-up. Returns an errno if the value is a mistake that should stop the program, and otherwise 0. */
int report_file_open(const char *value);

/* Before a change of root or user: each opens the spare descriptor, and returns false if it was open or is not needed.
 */
bool report_file_hold_for_root(void);
bool report_file_hold_for_user(uid_t effective);
/* Closes it again, if the change has failed. */
void report_file_release(void);

bool has_report_destination(void);
/* For start-up, when standard error must stay quiet. */
void warn_system_log(const char *message);
/* `is_last` says that the process is about to be ended. */
void report_file_append(struct text *line, bool is_last);
