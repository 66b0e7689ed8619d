/* A pointer that fails its check on the way somewhere else may be a callback that was never set and will never be
 * called. So it goes on unchanged, and is reported only if something calls it.
 *
 * Beside each function pointer that it has read, compiled code keeps a voucher: the pointer itself if it passed, and
 * otherwise a doubt, which is the pointer in the state RECORD_DOUBTED or RECORD_SWAPPED. A store records the voucher,
 * and a call compares the two. Across a call or a return, the sender leaves a doubt here for the receiver to take.
 * Where no voucher can follow, as into a union or an integer, the entry check refuses that function until the program
 * next uses a good pointer to it. */
#pragma once

#include "process/report.h"

/* Returns a doubt of the value, and keeps the violation for the report. */
uintptr_t doubt(uintptr_t value, const struct violation *violation);
/* A doubt of a value whose violation has been kept already. */
uintptr_t doubt_again(uintptr_t value);
/* Whether the value is a function's entry with flags in its low bits, which the entry check has already doubted. */
bool is_known_as_flagged(uintptr_t value);
/* Reports the violation that put the value in doubt. `site` is the call's, in case that violation was evicted. */
void report_doubt(uintptr_t value, const char *site);

/* The position is a BAILEY_POSITION, since one call may pass a function both in doubt and not. */
void send_voucher(uintptr_t value, uintptr_t voucher, uint64_t position);
uintptr_t receive_voucher(uintptr_t value, uint64_t position);
/* For a value that is on its way to foreign code, which will call it with no check. */
void hand_to_foreign_code(uintptr_t receiver, uintptr_t value, uintptr_t voucher, const char *site);
/* For a value that goes where only the entry check will see it. */
void part_from_voucher(uintptr_t value, uintptr_t voucher, const char *site);
