/* Addresses in trusted memory that untrusted code was given, and may hand back. Nothing here takes a lock. */
#pragma once

#include "base/base.h"

enum handle_kind {
    STREAM_HANDLE = 1,
    DIRECTORY_HANDLE,
    LIBRARY_HANDLE,
    RUNNING_THREAD,
    JOINABLE_THREAD,
    TRUSTED_HANDLES, /* and every higher number: one for each type that trusted functions return */
    HANDLE_KINDS = 1 << 17,
};

/* Adding one that is there already changes nothing. */
void add_handle(enum handle_kind kind, const void *handle);
/* The same, for one that lasts only until trusted code frees the block that starts there. */
void add_trusted_handle(enum handle_kind kind, const void *handle);
/* Both return false if it is not there. */
bool has_handle(enum handle_kind kind, const void *handle);
bool remove_handle(enum handle_kind kind, const void *handle);
/* A place to keep a block of the public heap that is freed along with the handle. NULL if the handle is unknown. */
void **handle_attachment(enum handle_kind kind, const void *handle);
