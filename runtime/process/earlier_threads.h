#pragma once

#include <stdbool.h>

/* Lets threads that were running before the runtime was loaded find the window. */
void admit_earlier_threads(void);
/* Whether that mapped zeroes at the window's offsets, taken as plain addresses. */
bool has_stand_in_window(void);
