/* What any hardened file of the program says about its types and functions. A fact that one file states holds in all.
 */
#pragma once

#include "base/base.h"

/* Whether any unit has the fact. A true answer is remembered as the tag of `key`, which is a constant. */
bool program_states(const char *fact, const char *key);

/* Whether integer words could have put the value in the slot that the site reads. That takes two facts: the program
 * makes the slot's type from integers, and it has turned this function's address into data. A bare table of
 * functions needs only to be reached through a `void *`, so its slot must also have no record. */
bool is_word_filled(const char *site, uintptr_t record, uintptr_t value);
