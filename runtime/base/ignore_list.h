/* Reads an ignore list as compiler/frontend/IgnoreList.cpp and Clang do together. */
#pragma once

#include "base/base.h"

#define IGNORE_LIST_LIMIT ((size_t)1 << 20)

struct ignore_entry {
    const char *kind;
    const char *pattern;
    const char *category; /* empty if it has none */
};

/* Only the entries of the sections that are for Bailey. */
struct ignore_list {
    size_t count;
    struct ignore_entry entries[];
};

struct ignore_mistake {
    const char *problem; /* NULL if there is none */
    size_t line;         /* 0 if it is of the whole file */
};

/* How many bytes the list of a file of this size may need. */
size_t ignore_list_room(size_t file_bytes);
/* `list` must have that many, all zero. It keeps no pointer into the file. */
struct ignore_mistake ignore_list_parse(struct ignore_list *list, const uint8_t *file, size_t file_bytes);

/* abi/hardened.h has the form of a name. */
bool ignore_entry_matches(const struct ignore_entry *entry, const char *name);
