/* A domain's own instances of shared libraries.
 *
 * The loader loads a library as usual, which finds and checks it, and settles what each of its names means. That copy
 * is the *original*. An instance is the same file mapped again in the domain's arena, with the names of originals
 * turned into those of instances. dlmopen would do much the same, but only 16 times, and with a second libc. */
#pragma once

#include "base/dynamic.h"

#define INSTANCE_LIMIT 64

struct instance {
    uintptr_t start;
    size_t size;     /* of the file's own segments */
    uintptr_t shift; /* from an address in the original */
    uintptr_t data;  /* what the domain may write: the file's variables, and then its thread-local ones */
    size_t data_size;
    uintptr_t thread_locals;
    uintptr_t saved; /* what the data starts as. The rest is zero. */
    size_t saved_size;
    uintptr_t end;
    bool is_constructed;
    bool follows_thread; /* it finds thread-local variables by their distance from the thread pointer */
};

struct domain;

/* instance_state.c. Those that take a domain need HIDDEN_WRITING. */

struct module module_of(const struct instance HIDDEN *instance);
/* The address in the domain's instance, or 0 if it has none of that original. */
uintptr_t in_instance(const struct domain HIDDEN *domain, uintptr_t original);
/* The rest of the segment that the address is in, or 0. */
size_t instance_extent(uintptr_t address);
/* Once it is linked: keeps a copy of its data, and closes what the domain may not write. */
bool finish_instance(const struct domain HIDDEN *domain, struct instance HIDDEN *instance);
bool instances_set_key(const struct domain HIDDEN *domain);
/* The domain's key must be open. */
void instances_reset(struct domain HIDDEN *domain);
/* All but the first `kept`. */
void instances_unload(struct domain HIDDEN *domain, size_t kept);
/* Runs inside the domain. */
long instances_construct(void *unused);
void instances_note_constructed(struct domain HIDDEN *domain);

/* instance_linking.c. `scope` is the handle of the library that was asked for. */

/* False if the file has a relocation that is not supported. */
bool link_instance(struct domain HIDDEN *domain, struct instance HIDDEN *instance, void *scope);
/* 0 if there is no such name. */
uintptr_t instance_symbol(const struct domain HIDDEN *domain, void *scope, const char *name);
/* Before each call. */
void instances_follow_thread(struct domain HIDDEN *domain);

/* instance_imports.c */

/* What an instance gets in place of a function of libc's, or 0. */
uintptr_t stand_in_for_import(const char *name);
bool stands_in_for_import(uintptr_t function);
/* Lets every unwinder that is loaded find its way through instances. */
void introduce_instances_to_unwinders(void);
