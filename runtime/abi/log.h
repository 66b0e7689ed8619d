/* The contract between libbailey and the monitor of `bailey run`. crates/abi generates Rust's constants from it. A
 * release that changes it raises LOG_VERSION, and the monitor refuses a runtime of any other version. */
#pragma once

#include "address_space.h" /* the log lies at HIDDEN_LOG */

#define LOG_VERSION 2

/* A request is madvise(request, a, LOG_ADVICE, b, c, d), which fails with EINVAL if there is no monitor. */
#define LOG_ADVICE 0x4241494c
/* (version, GS base, the address after the runtime's `syscall` instruction, its copy of the stub). Returns the stub's
 * page or 0, plus LOG_WANTS_RETURNS under `--returns`. Each copy of the runtime in a process sends one. */
#define LOG_REQUEST_HELLO 1
#define LOG_WANTS_RETURNS 1
/* (a memfd). The monitor sizes and seals it, and the runtime then maps its start. */
#define LOG_REQUEST_ATTACH 2
/* Returns once every event has been judged. */
#define LOG_REQUEST_DRAIN 3
/* With this advice the five other arguments are a piece of a report's JSON line, padded with zeroes. */
#define LOG_REPORT_ADVICE 0x42414952

/* Words in the log's first page, which the program can only read. A position counts cells from the start. */
#define LOG_CHECKED 0   /* every event before this position has passed */
#define LOG_RECYCLED 8  /* and the cells before this one are ready for their next lap */
#define LOG_VERIFIER 16 /* one more than the processor of the thread that watches the log, or 0 while none does */
#define LOG_ALONE 24    /* nonzero while the process has one thread, which may then append without a lock */
#define LOG_SIGNALS 128 /* grows before each signal is delivered */
/* Words that the program writes. */
#define LOG_HEAD 0x1188     /* no later than the first free cell */
#define LOG_DOORBELL 0x1080 /* a position that a thread is waiting for, or soon will be */
#define LOG_WAITER 0x1088   /* one more than the processor of the latest thread to wait */
#define LOG_WRITABLE 0x1000

/* A cell is one word. A free cell holds the number of the lap that it waits for. An event is written by one atomic
 * exchange, so no thread or signal handler ever sees half of one. */
#define LOG_CELLS 0x2000
#define LOG_LAP_SHIFT 15
#define LOG_CELL_COUNT (1 << LOG_LAP_SHIFT)
/* The monitor was the last to write a free cell, so its line is fetched this far ahead. */
#define LOG_PREFETCH_BYTES 2048
/* What the monitor puts in the first free cell for the length of a fork. */
#define LOG_CELL_CLOSED 0xffffffffffffffff
/* A word for each two cells: the site of a check. Only a report reads it. */
#define LOG_SITES (LOG_CELLS + (8 * LOG_CELL_COUNT))
#define LOG_BYTES (LOG_SITES + (4 * LOG_CELL_COUNT))

/* A short event takes one cell, and gives a word a new record. It is this bit, the word's address and the record. */
#define LOG_SHORT 0x8000000000000000
#define LOG_INDEX_SHIFT 47
/* A long event takes two cells from an even position, a header and a payload. This fills an odd cell before one. */
#define LOG_PADDING (LOG_SHORT | 1)

/* A header, from its lowest bit: an address, how many bytes of the payload are unused, which bits of each byte do not
 * count, and the kind. */
#define LOG_UNUSED_BYTES_SHIFT 47
#define LOG_IGNORED_BITS_SHIFT 50
#define LOG_KIND_SHIFT 58

/* The payload has LOG_STARTED_TOLERANT, and above it the records' protection key. */
#define LOG_STARTED 1
#define LOG_STARTED_TOLERANT 1
#define LOG_STARTED_KEY_SHIFT 8
/* The process goes on after a violation. */
#define LOG_TOLERATED 2
/* The address is the domain's arena. What the rollback did to the records came just before. */
#define LOG_ROLLED_BACK 3
/* From bailey_send: the address is the channel. */
#define LOG_MESSAGE 4

/* The largest size in an event that forgets records, and in one that entrusts checked data to a call. */
#define LOG_LONGEST_FORGET 0x1000000
#define LOG_LONGEST_ENTRUST 64

/* The address is an index into the table of values, and the payload what it stands for from now on. */
#define LOG_VALUE 7
/* A record that has no index; the end of `payload` bytes of records; and what a check or a copy relied on. A check has
 * the whole value, since an index could not show that the table of values had been changed. The address is that of the
 * word where the slot starts. Return addresses have their own table; FORGET clears both. */
#define LOG_DEFINE_WIDE 8
#define LOG_FORGET 9
#define LOG_CHECK_FUNCTION 10
#define LOG_CHECK_VTABLE 11
#define LOG_CHECK_RETURN 12
#define LOG_CHECK_JUMP_BUFFER 13
#define LOG_DEFINE_RETURN 14

/* Changes to checked data, and checks of it. The payload of ENTRUST and of FORGET is a size. */
#define LOG_DATA_DEFINE 16
#define LOG_DATA_BEGIN 17
#define LOG_DATA_STORE 18
#define LOG_DATA_ENTRUST 19
#define LOG_DATA_TAKE_BACK 20
#define LOG_DATA_FORGET 21
#define LOG_DATA_CHECK 22
#define LOG_DATA_CHECK_PARTIAL 23 /* bytes with no record pass */
#define LOG_DATA_CHECK_SOURCE 24  /* a copy found these records */
