#pragma once

#include "base/base.h"

#define SIZE_CLASSES 16
#define RUN_CLASSES 20
#define RESERVE_PAGES 2

/* Pages are numbered from 1, and 0 is none. */
struct heap {
    uint32_t lock;
    uint32_t limit;      /* pages, with the reserve */
    uint32_t top;        /* pages in use, or free below one that is */
    uint32_t high_water; /* the most that `top` has been since the heap was emptied */
    bool is_mapped;
    bool may_use_reserve;
    size_t block_count;
    uint32_t used_lists;             /* a bit for each list of free runs that may have one */
    uint32_t slabs[SIZE_CLASSES];    /* for each size, the list of slabs that have a free block */
    uint32_t free_runs[RUN_CLASSES]; /* by the logarithm of their length */
};
