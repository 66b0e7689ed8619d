#include "base/ignore_list.h"

#include <string.h>

#include "base/glob.h"

#define SPACES " \t\v\f"

static size_t most_entries(size_t file_bytes) {
    return (file_bytes / strlen("fun:x")) + 1;
}

/* Two bytes of UTF-16 make at most three of UTF-8. */
size_t ignore_list_room(size_t file_bytes) {
    return sizeof(struct ignore_list) + (most_entries(file_bytes) * sizeof(struct ignore_entry)) +
           (file_bytes / 2 * 3) + 2;
}

static char *add_utf8(char *text, uint32_t point) {
    int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *text++ = (char)((following ? 0xff80 >> following : 0) | (point >> (6 * following)));
    while (following--)
        *text++ = (char)(0x80 | ((point >> (6 * following)) & 0x3f));
    return text;
}

static uint32_t unit_at(const uint8_t *file, size_t index) {
    bool is_big_endian = file[0] == 0xfe;
    return (file[index + !is_big_endian] << 8) | file[index + is_big_endian];
}

/* Returns the end of the text, or NULL if the file is broken. */
static char *convert_utf16(char *text, const uint8_t *file, size_t size) {
    const uint32_t high = 0xd800;
    const uint32_t low = 0xdc00;
    const uint32_t payload = 0x3ff;
    if (size % 2)
        return NULL;
    for (size_t index = 2; index < size; index += 2) {
        uint32_t point = unit_at(file, index);
        if ((point & ~payload) == low)
            return NULL;
        if ((point & ~payload) == high) {
            index += 2;
            if (index == size || (unit_at(file, index) & ~payload) != low)
                return NULL;
            point = 0x10000 + ((point & payload) << 10) + (unit_at(file, index) & payload);
        }
        text = add_utf8(text, point);
    }
    return text;
}

static const char *decode(char *text, const uint8_t *file, size_t size) {
    char *end = text;
    if (size >= 2 && (memcmp(file, "\xff\xfe", 2) == 0 || memcmp(file, "\xfe\xff", 2) == 0))
        end = convert_utf16(text, file, size);
    else
        for (size_t index = 0; index < size; index++)
            *end++ = (char)file[index];
    if (!end)
        return "broken UTF-16 text";
    return text + strlen(text) == end ? NULL : "not a text file; save it as UTF-8";
}

static bool skip(char **text, const char *prefix) {
    bool is_there = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += is_there ? strlen(prefix) : 0;
    return is_there;
}

static char *trimmed(char *text) {
    text += strspn(text, SPACES);
    for (char *end = text + strlen(text); end > text && strchr(SPACES, end[-1]);)
        *--end = 0;
    return text;
}

/* Ends the text at the first separator, and returns what follows it. */
static char *split(char *text, const char *separators) {
    char *rest = text + strcspn(text, separators);
    bool is_crlf = rest[0] == '\r' && rest[1] == '\n';
    if (*rest)
        *rest++ = 0;
    return rest + is_crlf;
}

static char *without_comment(char *line) {
    skip(&line, "\xef\xbb\xbf");
    for (char *at = line; *at; at++) {
        if ((*at == ' ' || *at == '\t') && at[1] == '#') {
            *at = 0;
            break;
        }
    }
    return trimmed(line);
}

static const char *read_section(char *line, bool *is_ours) {
    char *last = line + strlen(line) - 1;
    if (*last != ']')
        return "a section's name needs a ] after it";
    *last = 0;
    const char *mistake = glob_mistake(line + 1);
    *is_ours = !mistake && glob_matches(line + 1, "bailey");
    return mistake;
}

static const char *read_entry(char *line, struct ignore_entry *entry) {
    char *pattern = trimmed(split(line, ":"));
    const char *kind = trimmed(line);
    bool is_of_struct = strcmp(kind, "type") == 0 || strcmp(kind, "field") == 0;
    bool is_known = is_of_struct || strcmp(kind, "fun") == 0 || strcmp(kind, "src") == 0 || strcmp(kind, "global") == 0;
    if (!is_known || !*pattern)
        return "expected fun:, src:, global:, type: or field: and a name";
    if (is_of_struct && !skip(&pattern, "struct ") && !skip(&pattern, "union "))
        skip(&pattern, "class ");
    *entry = (struct ignore_entry){kind, pattern, split(pattern, "=")};
    return glob_mistake(pattern);
}

struct ignore_mistake ignore_list_parse(struct ignore_list *list, const uint8_t *file, size_t file_bytes) {
    char *rest = (char *)(list->entries + most_entries(file_bytes));
    struct ignore_mistake mistake = {decode(rest, file, file_bytes), 0};
    bool is_ours = true;
    while (*rest && !mistake.problem) {
        char *line = rest;
        rest = split(line, "\r\n");
        line = without_comment(line);
        if (++mistake.line == 1 && strcmp(line, "#!special-case-list-v1") == 0) {
            mistake.problem = "regular expressions work only with -fbailey-ignore; remove this line, and write globs";
        } else if (*line == '[') {
            mistake.problem = read_section(line, &is_ours);
        } else if (*line && *line != '#') {
            mistake.problem = read_entry(line, &list->entries[list->count]);
            list->count += is_ours && !mistake.problem;
        }
    }
    return mistake;
}

bool ignore_entry_matches(const struct ignore_entry *entry, const char *name) {
    char *rest = (char *)name;
    return skip(&rest, entry->kind) && (!*entry->category || (skip(&rest, "=") && skip(&rest, entry->category))) &&
           skip(&rest, ":") && *rest && glob_matches(entry->pattern, rest);
}
