#pragma once

#include "records/data/pieces.h"

/* Reports the first damaged piece. Unless they are tolerated, bytes with no record must be zero. */
void check_objects(struct objects objects, bool tolerates_unrecorded, const char *site);
void report_outside_array(uintptr_t slot, const char *site);
