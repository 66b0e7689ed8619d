/* Where in the program a report is about. */
#pragma once

#include "base/text.h"

#define FIELD_BYTES 512

/* A site's strings, escaped. */
struct place {
    char function[FIELD_BYTES];
    char file[FIELD_BYTES];
    char line[16];
    char ignore_entry[FIELD_BYTES];
    const char *problem; /* what was reported here, for the count of its repeats */
};

/* A null site is an unknown place. */
void read_site(struct place *place, const char *site);
void locate_instruction(struct place *place, uintptr_t instruction);
/* Adds " in FUNCTION (FILE:LINE)". */
void add_place(struct text *text, const struct place *place);

/* Where " (file:line)" starts in the name that is compiled into a function, or NULL. */
const char *source_in_name(const char *name);

/* NULL unless the instruction is in a function that was built with -fbailey-private. */
const char *untrusted_function_name(uintptr_t instruction);
