/* The one plan of the address space. The plugin, the runtime, assembly and the Rust crates all take their addresses
 * from here, so it holds nothing but numbers and the assertions that keep them apart.
 *
 * The process                                        Hidden memory, as offsets from the GS base
 *
 *              0 +-----------------------+              0x70000000 +--------------------------------+
 *                | private mode: public, |                         | the window: caches, state, the |
 *                | gap, private, gap     |                         | values, three directories      |
 *         16 GiB +-----------------------+              0x7e000000 +--------------------------------+
 *                :                       :                         | the event log                  |
 * 0x010000000000 +-----------------------+              0x80000000 +--------------------------------+
 *                | hidden memory, at a   |                         | regions                        |
 *                | random base; or path  |              0x90000000 +--------------------------------+
 *                | checks' windows       |                         | a block for each thread        |
 * 0x360000000000 +-----------------------+              0xd0000000 +--------------------------------+
 *                | the log's stub page   |                         | domains                        |
 * 0x3e0000000000 +-----------------------+                   4 GiB +--------------------------------+
 *                | split stacks' mirrors |                         | marks                          |
 * 0x3f0000000000 +-----------------------+                 128 GiB +--------------------------------+
 *                | smap's host side      |                         | bookkeeping of domains' heaps  |
 * 0x400000000000 +-----------------------+                 512 GiB +--------------------------------+
 *                | regions: 4096 arenas  |                         | records of slots               |
 * 0x500000000000 +-----------------------+                   1 TiB +--------------------------------+
 *                | domains: 1024 arenas  |                         | return addresses               |
 * 0x540000000000 +-----------------------+                   2 TiB +--------------------------------+
 *                : the program, its heap :                         | wide records                   |
 *                : libraries and stacks  :                   3 TiB +--------------------------------+
 * 0x800000000000 +-----------------------+                         | checked data: values, states   |
 *                                                            5 TiB +--------------------------------+
 *
 * A zone is only an agreement: nothing is mapped in it until it is needed. With the usual stack limit, the kernel
 * places nothing between 16 GiB and 0x540000000000 unasked. */
#pragma once

#define USER_ADDRESS_LIMIT 0x800000000000

/* An arena is the room that one region or domain has, and what one byte of the guard table covers. */
#define BAILEY_ARENA_SHIFT 32
#define ARENA_BYTES 0x100000000
/* Protected memory has at least this much unmapped memory on each side, with the same bits in the guard table, and the
 * runtime allows no access there. So a check of an address covers any that is less than this far from it. */
#define BAILEY_GUARD_GAP 0x100000

/* Private mode. The public region starts at address 0. All else below BAILEY_REGIONS_END is never accessible. */
#define BAILEY_REGION_BYTES 0x100000000
#define BAILEY_PRIVATE_BIT 33
#define BAILEY_PRIVATE_BASE 0x200000000
#define BAILEY_REGIONS_END 0x400000000
/* Neither region uses this much at either end, so null faults and a small offset never wraps. */
#define BAILEY_REGION_MARGIN 0x100000

/* All of hidden memory lies in this zone, whichever base is drawn. */
#define HIDDEN_ZONE_START 0x10000000000
#define HIDDEN_ZONE_END 0x350000000000
/* Where a thread's window for path checks may start. Such a process is not hardened, so it has no hidden memory. */
#define PATH_ZONE_START 0x110000000000
#define PATH_ZONE_END 0x350000000000
/* The monitor chooses one page here, from which system calls are not held. */
#define STUB_ZONE_START 0x360000000000
#define STUB_ZONE_END 0x3e0000000000
/* Where mirrors are asked for. Among the kernel's own choices, each would push the next stack into a new chunk. */
#define MIRROR_ZONE_START 0x3e0000000000
#define MIRROR_ZONE_END 0x3f0000000000
/* The virtual machine of smap has no address for this zone. */
#define HOST_ZONE_START 0x3f0000000000
#define HOST_ZONE_END (HOST_ZONE_START + 0x280000000 + BAILEY_GUARD_GAP)
/* Regions under guard lie in the first half, which is flagged in the guard table. */
#define REGION_ZONE_START 0x400000000000
#define REGION_LIMIT 4096
#define REGION_ZONE_END (REGION_ZONE_START + (REGION_LIMIT * ARENA_BYTES))
#define DOMAIN_ZONE_START 0x500000000000
#define DOMAIN_LIMIT 1024
#define DOMAIN_ZONE_END (DOMAIN_ZONE_START + (DOMAIN_LIMIT * ARENA_BYTES))

/* The rest are offsets from the GS base. Compiled code reads those that start with BAILEY_.
 *
 * The window starts high so that a thread whose base is still zero reads an address that the runtime can map. */
#define BAILEY_WINDOW 0x70000000
#define BAILEY_CACHE_ENTRIES 4096
#define BAILEY_ENTRY_CACHE BAILEY_WINDOW               /* targets that passed the entry check */
#define BAILEY_HARDENED_CACHE (BAILEY_WINDOW + 0x8000) /* blocks of hardened code: address >> shift */
#define HIDDEN_FIXED (BAILEY_WINDOW + 0x10000)         /* a page that any thread may read at any time */
#define BAILEY_MEMCPY (HIDDEN_FIXED + 0x100)           /* libc's function, without the runtime's interposer */
#define BAILEY_MEMMOVE (HIDDEN_FIXED + 0x108)
#define BAILEY_HOME_MASK (HIDDEN_FIXED + 0x110)       /* 0 if only the runtime may write records */
#define BAILEY_CANARY (HIDDEN_FIXED + 0x118)          /* the secret in a frame's canaries */
#define BAILEY_SINGLE_THREADED (HIDDEN_FIXED + 0x128) /* points to a byte that is nonzero while there is one thread */
#define HIDDEN_ZEROES (HIDDEN_FIXED + 0x140)
#define HIDDEN_STATE (BAILEY_WINDOW + 0x11000)   /* one page with the next four, as all processes touch them */
#define BAILEY_HAS_DOUBTS (HIDDEN_STATE + 0x3f0) /* nonzero once any pointer has been passed on in doubt */
#define BAILEY_HAS_DATA (HIDDEN_STATE + 0x3f8)   /* nonzero once the process has checked data */
#define HIDDEN_SIGNALS (HIDDEN_STATE + 0x400)
#define HIDDEN_ISOLATION_SUMMARY (HIDDEN_STATE + 0x800)
#define HIDDEN_STAND_IN_BASE (BAILEY_WINDOW + 0x12000) /* where a thread whose base is zero finds the real one */
#define HIDDEN_CODE_MAP (BAILEY_WINDOW + 0x13000)
#define HIDDEN_WIPED_BY_FORK (BAILEY_WINDOW + 0x14000) /* a page that a child finds zeroed */
#define HIDDEN_SHOWN_SLOTS (BAILEY_WINDOW + 0x15000)
#define HIDDEN_CALLEE_CACHE (BAILEY_WINDOW + 0x18000)
#define HIDDEN_DOUBTS (BAILEY_WINDOW + 0x20000)
#define BAILEY_GUARD_TABLE (BAILEY_WINDOW + 0x30000) /* a byte per arena: the accesses that the runtime must judge */
#define GUARD_TABLE_BYTES 0x10000
#define BAILEY_VALUES (BAILEY_WINDOW + 0x40000) /* the word that each two-byte record stands for */
#define BAILEY_VALUE_COUNT 0x10000
#define BAILEY_CHUNKS (BAILEY_WINDOW + 0xc0000) /* a word for each chunk's number: which tables it has */
#define CHUNK_LIMIT 0x10000
#define HIDDEN_MIRRORS (BAILEY_WINDOW + 0x140000)
#define HIDDEN_STARTING_THREADS (BAILEY_WINDOW + 0x1c0000)
#define HIDDEN_KNOWN_TO_MONITOR (BAILEY_WINDOW + 0x1f0000)
#define HIDDEN_SHARED_RANGES (BAILEY_WINDOW + 0x200000)
/* Each directory has a word for every 16 MiB chunk of addresses. hardened.h says how they are read. */
#define BAILEY_CHUNK_SHIFT 24
#define BAILEY_RECORD_DIRECTORY (BAILEY_WINDOW + 0x400000)
#define BAILEY_RETURN_DIRECTORY (BAILEY_WINDOW + 0x4400000)
#define BAILEY_MIRROR_DIRECTORY (BAILEY_WINDOW + 0x8400000)
#define BAILEY_WINDOW_END (BAILEY_WINDOW + 0xc400000)

#define HIDDEN_LOG 0x7e000000
#define HIDDEN_ISOLATION_TABLES 0x80000000
#define HIDDEN_THREAD_BLOCKS 0x90000000
#define HIDDEN_DOMAINS 0xd0000000
#define HIDDEN_MARKS (BAILEY_RECORDS >> BAILEY_MARK_SHIFT)
#define HIDDEN_HEAPS 0x2000000000
/* A chunk that is in use has a number, which gives it its place in each of the last five zones. They are staggered for
 * AMD's first-level cache, which cannot hold two lines whose addresses agree in their low 28 bits. */
#define BAILEY_RECORDS 0x8000000000
#define HIDDEN_RETURNS 0x10000000000
#define HIDDEN_WIDE_RECORDS 0x20002000000
#define BAILEY_DATA_VALUES 0x30004000000
#define BAILEY_DATA_STATES 0x40008000000
#define HIDDEN_LIMIT 0x50010000000
/* The byte at (a record's offset >> BAILEY_MARK_SHIFT) is nonzero if those 512 bytes of memory may hold records. */
#define BAILEY_MARK_SHIFT 7
/* The byte at (a value's offset >> BAILEY_LINE_SHIFT) is nonzero if that line of memory may hold checked data. */
#define BAILEY_LINE_SHIFT 6

#ifndef __ASSEMBLER__
#include <assert.h>

/* Whoever puts a struct or a table at one of these offsets asserts that it fits. */
#define ASSERT_FITS(start, bytes, next) static_assert((start) + 0UL + (bytes) <= (next), #start " runs into " #next)

ASSERT_FITS(BAILEY_PRIVATE_BASE, 2 * BAILEY_REGION_BYTES, BAILEY_REGIONS_END);
ASSERT_FITS(BAILEY_REGIONS_END, 0, HIDDEN_ZONE_START);
ASSERT_FITS(HIDDEN_ZONE_START, HIDDEN_LIMIT, HIDDEN_ZONE_END);
ASSERT_FITS(HIDDEN_ZONE_END, BAILEY_GUARD_GAP, STUB_ZONE_START);
ASSERT_FITS(BAILEY_REGIONS_END, 0, PATH_ZONE_START);
ASSERT_FITS(PATH_ZONE_END, 2 * ARENA_BYTES, STUB_ZONE_START);
ASSERT_FITS(STUB_ZONE_END, 0, MIRROR_ZONE_START);
ASSERT_FITS(MIRROR_ZONE_END, 0, HOST_ZONE_START);
ASSERT_FITS(HOST_ZONE_END, 0, REGION_ZONE_START);
ASSERT_FITS(REGION_ZONE_END, 0, DOMAIN_ZONE_START);
ASSERT_FITS(DOMAIN_ZONE_END, 0, USER_ADDRESS_LIMIT);
static_assert(ARENA_BYTES == 1L << BAILEY_ARENA_SHIFT && BAILEY_PRIVATE_BASE == 1L << BAILEY_PRIVATE_BIT, "shifts");
static_assert(REGION_ZONE_START % ARENA_BYTES == 0, "an arena is found by a shift");
static_assert(DOMAIN_ZONE_START % (DOMAIN_LIMIT * ARENA_BYTES) == 0, "a domain is found by a shift and a mask");

ASSERT_FITS(BAILEY_ENTRY_CACHE, 8UL * BAILEY_CACHE_ENTRIES, BAILEY_HARDENED_CACHE);
ASSERT_FITS(BAILEY_HARDENED_CACHE, 8UL * BAILEY_CACHE_ENTRIES, HIDDEN_FIXED);
ASSERT_FITS(HIDDEN_FIXED, 4096, HIDDEN_STATE);
ASSERT_FITS(HIDDEN_STAND_IN_BASE, 8, HIDDEN_CODE_MAP);
ASSERT_FITS(HIDDEN_CODE_MAP, 4096, HIDDEN_WIPED_BY_FORK);
ASSERT_FITS(HIDDEN_WIPED_BY_FORK, 4096, HIDDEN_SHOWN_SLOTS);
ASSERT_FITS(HIDDEN_SHOWN_SLOTS, 4096, HIDDEN_CALLEE_CACHE);
ASSERT_FITS(HIDDEN_CALLEE_CACHE, 8UL * BAILEY_CACHE_ENTRIES, HIDDEN_DOUBTS);
ASSERT_FITS(BAILEY_GUARD_TABLE, GUARD_TABLE_BYTES, BAILEY_VALUES);
ASSERT_FITS(BAILEY_VALUES, 8UL * BAILEY_VALUE_COUNT, BAILEY_CHUNKS);
ASSERT_FITS(BAILEY_CHUNKS, 8UL * CHUNK_LIMIT, HIDDEN_MIRRORS);
ASSERT_FITS(HIDDEN_MIRRORS, 8UL * CHUNK_LIMIT, HIDDEN_STARTING_THREADS);
ASSERT_FITS(BAILEY_RECORD_DIRECTORY, 8 * (USER_ADDRESS_LIMIT >> BAILEY_CHUNK_SHIFT), BAILEY_RETURN_DIRECTORY);
ASSERT_FITS(BAILEY_RETURN_DIRECTORY, 8 * (USER_ADDRESS_LIMIT >> BAILEY_CHUNK_SHIFT), BAILEY_MIRROR_DIRECTORY);
ASSERT_FITS(BAILEY_MIRROR_DIRECTORY, 8 * (USER_ADDRESS_LIMIT >> BAILEY_CHUNK_SHIFT), BAILEY_WINDOW_END);
ASSERT_FITS(BAILEY_WINDOW_END, 0, HIDDEN_LOG);
ASSERT_FITS(HIDDEN_RETURNS >> BAILEY_MARK_SHIFT, 0, BAILEY_DATA_VALUES >> BAILEY_LINE_SHIFT);
ASSERT_FITS(BAILEY_DATA_STATES >> BAILEY_LINE_SHIFT, 0, HIDDEN_HEAPS);
ASSERT_FITS(BAILEY_RECORDS, (CHUNK_LIMIT / 4UL) << BAILEY_CHUNK_SHIFT, HIDDEN_RETURNS);
ASSERT_FITS(HIDDEN_RETURNS, (CHUNK_LIMIT + 0UL) << BAILEY_CHUNK_SHIFT, HIDDEN_WIDE_RECORDS);
ASSERT_FITS(HIDDEN_WIDE_RECORDS, (CHUNK_LIMIT + 0UL) << BAILEY_CHUNK_SHIFT, BAILEY_DATA_VALUES);
ASSERT_FITS(BAILEY_DATA_VALUES, (CHUNK_LIMIT + 0UL) << BAILEY_CHUNK_SHIFT, BAILEY_DATA_STATES);
ASSERT_FITS(BAILEY_DATA_STATES, (CHUNK_LIMIT + 0UL) << BAILEY_CHUNK_SHIFT, HIDDEN_LIMIT);
#endif
