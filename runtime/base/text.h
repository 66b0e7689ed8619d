/* Builds messages in a fixed buffer. What does not fit is dropped. */
#pragma once

#include "base/base.h"

struct text {
    char *bytes; /* always terminated */
    size_t capacity;
    size_t length;
};

#define TEXT(name, size)                                                                                               \
    char name##_bytes[size];                                                                                           \
    name##_bytes[0] = 0;                                                                                               \
    struct text name = {name##_bytes, size, 0}

void text_add(struct text *text, const char *string);
void text_add_decimal(struct text *text, uint64_t value);
void text_add_hex(struct text *text, uint64_t value);
/* The same without "0x". */
void text_add_hex_digits(struct text *text, uint64_t value);
/* For the program's own text, which must not forge a line or drive a terminal: at most `limit` bytes of it. */
void text_add_escaped(struct text *text, const char *string, size_t limit);
/* Adds a JSON string. `escaped` is printable ASCII, as text_add_escaped makes it. */
void text_add_quoted(struct text *text, const char *escaped);
/* Each adds a comma and a member of a JSON object, whose value is a string. */
void text_add_member(struct text *text, const char *name, const char *escaped);
void text_add_hex_member(struct text *text, const char *name, uint64_t value);
/* Drops all but the first `length` bytes. */
void text_cut(struct text *text, size_t length);
/* Writes the text and a newline in one call, so that lines from several processes do not mix. */
void text_write_line(struct text *text, int descriptor);
