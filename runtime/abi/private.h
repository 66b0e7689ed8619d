/* The contract between code built with -fbailey-private, libbailey and `bailey verify`.
 * docs/internals/private-code.md explains it. A release that changes it raises its version and the soname. Assembly
 * may include it. */
#pragma once

#include "address_space.h"

#define BAILEY_PRIVATE_ABI_VERSION 2

/* A function's label word. An argument's bit is set if the function takes that register for public. */
#define BAILEY_TAKES_INTEGERS(count) ((1 << (count)) - 1)      /* rdi, rsi, rdx, rcx, r8, r9 */
#define BAILEY_TAKES_BUFFER 0x40                               /* r10 */
#define BAILEY_TAKES_FLOATS(count) (((1 << (count)) - 1) << 8) /* the low 8 bytes of xmm0 to xmm7 */
#define BAILEY_TAKES_ALL 0xff7f
/* A result's bit is set if the register may hold anything, secrets included, on return. */
#define BAILEY_HIDES_RAX 0x10000
#define BAILEY_HIDES_RDX 0x20000
#define BAILEY_HIDES_XMM0 0x40000    /* its low 8 bytes */
#define BAILEY_HIDES_XMM1 0x80000    /* its low 8 bytes */
#define BAILEY_HIDES_VECTOR 0x100000 /* the next 8 bytes of xmm0 */
#define BAILEY_HIDES_X87 0x200000
#define BAILEY_HIDES_ALL 0x3f0000
#define BAILEY_RETURNS_X87 0x400000 /* st0 holds a result, public or not */
#define BAILEY_RETURNS_TWICE 0x1000000

#define BAILEY_PRIVATE_MAGIC 0xcc9d17a7e5b1f40f
#define BAILEY_PRIVATE_WORD_OFFSET (-12)
#define BAILEY_PRIVATE_MAGIC_OFFSET (-8)

/* The sections of functions that are trusted, and of untrusted ones that may branch on private data. */
#define BAILEY_TRUSTED_SECTION "bailey_trusted"
#define BAILEY_BRANCHING_SECTION "bailey_may_branch"

/* Offsets in __bailey_private_thread. */
#define BAILEY_PUBLIC_STACK 0
#define BAILEY_PRIVATE_STACK 8

#ifndef __ASSEMBLER__
#include <stdint.h>

/* Precedes everything that untrusted code may call: its own functions, portals, and the runtime's libc. */
struct bailey_private_prefix {
    int32_t description; /* from the entry to two strings in a row, the name and the labels; or 0 */
    uint32_t word;
    uint64_t magic;
};

/* The initial-exec thread-local __bailey_private_thread. Untrusted code writes it, so the runtime must not trust it.
 * Each stack grows down, is aligned to 16 bytes, and is null until __bailey_private_thread_start() has run. */
struct bailey_private_thread {
    char *public_stack;
    char *private_stack;
};

#define BAILEY_VARIABLE_PRIVATE 1
#define BAILEY_VARIABLE_CONSTANT 2
#define BAILEY_VARIABLE_THREAD_LOCAL 4

struct bailey_private_variable;

/* The pointer at `offset` in a variable's image holds only an addend: the address of `target` is added to it. */
struct bailey_private_fixup {
    uint64_t offset;
    struct bailey_private_variable *target;
};

/* Stands for a variable or string literal. An external variable's struct has the symbol NAME.bailey. */
struct bailey_private_variable {
    char *address;     /* in its region, or null until it is placed; for a thread-local one, its number */
    const void *image; /* null for zeroes */
    const struct bailey_private_fixup *fixups;
    const char *labels;
    uint32_t size;
    uint32_t alignment;
    uint32_t fixup_count;
    uint32_t flags;
};

/* The runtime stores the variable's address in `slot`, which is in the section bailey_private_addresses. */
struct bailey_private_use {
    char **slot;
    struct bailey_private_variable *variable; /* null if it is weak and undefined */
};

#define BAILEY_IMPORT_TRUSTED 2 /* as is_function: the target is behind a portal, so it must have no prefix */

/* What a unit assumes about a symbol that it does not define. */
struct bailey_private_import {
    const void *target;      /* a function's entry or a struct bailey_private_variable; null if weak and undefined */
    const char *description; /* two strings in a row, the name and the labels */
    uint64_t is_function;
};

/* One for each translation unit, in the section bailey_private_units. */
struct bailey_private_unit {
    uint32_t abi_version;
    uint32_t use_count;
    uint64_t import_count;
    const struct bailey_private_use *uses;
    const struct bailey_private_import *imports;
    const char *source;
};

enum bailey_portal_check {
    BAILEY_PORTAL_VALUE,
    BAILEY_PORTAL_PUBLIC_POINTER,
    BAILEY_PORTAL_PRIVATE_POINTER,
    BAILEY_PORTAL_READ_POINTER, /* to private data that is const, so public data will do */
    BAILEY_PORTAL_CALLBACK,
    BAILEY_PORTAL_HANDLE, /* to an incomplete type: it must be something that a trusted function returned */
};

#define BAILEY_PORTAL_FIRST_FLOAT 6
#define BAILEY_PORTAL_IN_BUFFER 14
#define BAILEY_PORTAL_NO_COUNT 0xff
#define BAILEY_PORTAL_LARGEST_BUFFER 512
#define BAILEY_PORTAL_STREAM 1 /* the type of handle that a FILE * is */

struct bailey_portal_argument {
    uint8_t place;      /* 0 to 5 for rdi to r9, 6 to 13 for xmm0 to xmm7, or BAILEY_PORTAL_IN_BUFFER */
    uint8_t check;      /* enum bailey_portal_check */
    uint8_t is_private; /* the value itself */
    uint8_t count;      /* the argument that says how many elements a pointer leads to */
    uint32_t offset;    /* in the buffer */
    uint32_t bytes;     /* of the value */
    uint32_t detail;    /* a pointer's element size; the bits that a callback's word must not have; a handle's type */
};

/* A trusted function's prototype. Its arguments follow it. */
struct bailey_portal {
    const void *function;
    const char *name;
    const char *prototype; /* as C, for people */
    uint32_t word;         /* the same as in the portal's prefix */
    uint32_t buffer_bytes;
    uint32_t argument_count;
    uint32_t result_handle;  /* the type of the handle that it returns, or 0 */
    uint8_t result_bytes[4]; /* how much of rax, rdx, xmm0 and xmm1 is the result: the rest is cleared */
    uint32_t reserved;
};
#endif
