/* Code, constants and file headers hold no slots, so their records are free to keep facts. Each address there has a tag
 * of seven bits, and a record holds those of one word. */
#pragma once

#include "base/base.h"

/* A function's tag has the bits of slots/entries.h. */
uint8_t tag_get(uintptr_t address);
/* Clears some bits and then sets some, in one step. */
void tag_change(uintptr_t address, uint8_t cleared, uint8_t set);

/* Any other address may have one of these, which no function's tag can be taken for. */
enum address_tag { TAG_FOREIGN_VTABLE = 1, TAG_REGISTERED, TAG_STATED };
bool has_tag(uintptr_t address, enum address_tag tag);
void tag_set(uintptr_t address, enum address_tag tag);
