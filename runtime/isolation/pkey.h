#pragma once

#include <ucontext.h>

#include "process/hidden.h"

/* Both return a closed key, or a negative errno. The second may take one back from regions, and needs the tables
 * locked. */
int allocate_free_key(void);
int allocate_closed_key(void);

static inline int count_keys(uint32_t bits) {
    return __builtin_popcount(bits) / 2;
}

enum key_user { KEYS_FOR_REGIONS, KEYS_FOR_DOMAINS, KEYS_FOR_SEALED_DOMAINS, KEY_USERS };
/* Whether one more would leave enough for the other users. The program may have taken some. */
bool may_take_key(enum key_user user);
/* How many of the regions' keys are promised to the others. */
int borrowed_keys(void);

const char *pkey_obstacle(void);

/* The kernel loads PKRU from the signal frame when a handler returns, and the frame is ordinary memory. */

/* A part of the frame's XSAVE image, or NULL if it is in its initial state. */
const void *component_in_frame(const ucontext_t *frame, unsigned component);
/* pkru_in_frame gives 0, which opens everything, if the frame is malformed. */
uint32_t pkru_in_frame(const ucontext_t *frame);
bool set_pkru_in_frame(ucontext_t *frame, uint32_t value);

/* Before and after a handler runs: together they keep the frame from opening what the thread has no right to. */
struct keys_on_entry pkey_note_frame(const ucontext_t *frame);
void pkey_check_frame(ucontext_t *frame, struct keys_on_entry on_entry, uintptr_t handler);
/* After a fault: if the thread has the right to the address but lost its key, gives the key back. */
bool pkey_repair_frame(ucontext_t *frame, uintptr_t address);
bool pkey_let_frame_read_records(ucontext_t *frame, unsigned key);
