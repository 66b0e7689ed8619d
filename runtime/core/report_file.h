/* The JSON Lines file named by report=FILE. */
#ifndef BAILEY_CORE_REPORT_FILE_H
#define BAILEY_CORE_REPORT_FILE_H

#include "core/text.h"

/* Returns 0 or an errno. */
int report_file_open(const char *name);
void report_file_append(struct text *line);

#endif
