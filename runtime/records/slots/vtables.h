#pragma once

#include "base/base.h"

/* For a site that ignore= names: checks each function that the code there is about to read from the table. */
void check_listed_vtable(uintptr_t vtable, const char *site);
