/* The JSON Lines file named by report=FILE. */
#pragma once

#include "base/text.h"

/* Returns 0 or an errno. */
int report_file_open(const char *name);
void report_file_append(struct text *line);
