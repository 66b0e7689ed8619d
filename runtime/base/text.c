#include "base/text.h"

#include "base/fatal.h"

static const char digits[] = "0123456789abcdef";

static void add_byte(struct text *text, char byte) {
    if (text->length + 1 >= text->capacity)
        return;
    text->bytes[text->length++] = byte;
    text->bytes[text->length] = 0;
}

void text_add(struct text *text, const char *string) {
    while (*string)
        add_byte(text, *string++);
}

static void add_number(struct text *text, uint64_t value, unsigned base) {
    uint64_t scale = 1;
    while (value / scale >= base)
        scale *= base;
    for (; scale; scale /= base)
        add_byte(text, digits[value / scale % base]);
}

void text_add_decimal(struct text *text, uint64_t value) {
    add_number(text, value, 10);
}

void text_add_hex_digits(struct text *text, uint64_t value) {
    add_number(text, value, 16);
}

void text_add_hex(struct text *text, uint64_t value) {
    text_add(text, "0x");
    text_add_hex_digits(text, value);
}

void text_add_escaped(struct text *text, const char *string, size_t limit) {
    for (size_t index = 0; index < limit && string[index]; index++) {
        unsigned char byte = (unsigned char)string[index];
        if (byte >= ' ' && byte <= '~' && byte != '\\') {
            add_byte(text, (char)byte);
            continue;
        }
        text_add(text, "\\x");
        add_byte(text, digits[byte >> 4]);
        add_byte(text, digits[byte & 15]);
    }
}

void text_add_quoted(struct text *text, const char *escaped) {
    add_byte(text, '"');
    for (; *escaped; escaped++) {
        if (*escaped == '"' || *escaped == '\\')
            add_byte(text, '\\');
        add_byte(text, *escaped);
    }
    add_byte(text, '"');
}

void text_add_member(struct text *text, const char *name, const char *escaped) {
    text_add(text, ",");
    text_add_quoted(text, name);
    text_add(text, ":");
    text_add_quoted(text, escaped);
}

void text_add_hex_member(struct text *text, const char *name, uint64_t value) {
    TEXT(hex, 24);
    text_add_hex(&hex, value);
    text_add_member(text, name, hex.bytes);
}

void text_cut(struct text *text, size_t length) {
    text->length = length;
    text->bytes[length] = 0;
}

void text_write_line(struct text *text, int descriptor) {
    text->bytes[text->length] = '\n';
    write_all(descriptor, text->bytes, text->length + 1);
    text->bytes[text->length] = 0;
}
