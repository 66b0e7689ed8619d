/* Where regions go, and the pages behind them. The tables must be locked. Each function gives 0 or an errno. */
#pragma once

#include "isolation/state.h"

/* Takes a random free arena, and reserves a random place in it with its gaps. `flagged` asks for the half of the zone
 * that is flagged in the guard table. */
int reserve_place(size_t size, bool flagged, struct region HIDDEN **region);
void release_place(struct region HIDDEN *region);

/* Both leave the region readable and writable, for its mechanism to protect. */
int map_unshared_pages(const struct region HIDDEN *region);
/* Moves pages from new_shared_pages to the region's view, and maps them again at its start. */
int map_viewed_pages(const struct region HIDDEN *region, uintptr_t pages);
/* To fill them, they must be open. */
int lock_pages(const struct region HIDDEN *region, bool fills);
/* Returns the address, or a negative errno. */
long new_shared_pages(size_t size);
