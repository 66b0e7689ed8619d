#include "process/report_text.h"

#include <time.h>
#include <unistd.h>

#include "base/kernel.h"
#include "base/symbols.h"
#include "process/report_file.h"

static const char action_names[][sizeof "rollback"] = {
    [ACTION_ABORT] = "abort", [ACTION_LOG] = "log", [ACTION_ROLLBACK] = "rollback"};

/* Static, because a violation may come on a small signal stack. */
static struct place current;
static enum report_action action;
static char expected_bytes[FIELD_BYTES], found_bytes[FIELD_BYTES], message_bytes[16 * FIELD_BYTES];

static void add_member(struct text *json, const char *name, const char *value) {
    text_add(json, ",");
    text_add_quoted(json, name);
    text_add(json, ":");
    text_add_quoted(json, value);
}

static void add_address_member(struct text *json, const char *name, uintptr_t address) {
    TEXT(hex, 24);
    text_add_hex(&hex, address);
    add_member(json, name, hex.bytes);
}

static struct text begin_json(const char *kind, const struct place *place) {
    struct timespec now = {0};
    KERNEL_CALL(SYS_clock_gettime, CLOCK_REALTIME, &now);
    struct text json = {message_bytes, sizeof message_bytes, 0};
    text_add(&json, "{\"format\":1");
    add_member(&json, "kind", kind);
    text_add(&json, ",\"time\":");
    text_add_decimal(&json, (uint64_t)now.tv_sec);
    text_add(&json, ",\"pid\":");
    text_add_decimal(&json, (uint64_t)KERNEL_CALL(SYS_getpid));
    add_member(&json, "function", place->function);
    add_member(&json, "file", place->file);
    text_add(&json, ",\"line\":");
    text_add(&json, place->line);
    return json;
}

static void write_json(const struct violation *violation, const char *expected, const char *found) {
    struct text json = begin_json(violation->kind, &current);
    add_member(&json, "message", violation->problem);
    add_member(&json, "action", action_names[action]);
    if (violation->slot)
        add_address_member(&json, "slot", violation->slot);
    add_member(&json, "expected", expected);
    if (!violation->expectation)
        add_address_member(&json, "expected_address", violation->expected);
    add_member(&json, "found", found);
    add_address_member(&json, "found_address", violation->found);
    if (*current.ignore_entry)
        add_member(&json, violation->is_data ? "name" : "ignore", current.ignore_entry);
    text_add(&json, "}");
    report_file_append(&json);
}

static struct text begin_readable(const char *kind, const char *problem) {
    struct text text = {message_bytes, sizeof message_bytes, 0};
    text_add(&text, "bailey: ");
    text_add(&text, kind);
    text_add(&text, ": ");
    text_add(&text, problem);
    add_place(&text, &current);
    return text;
}

static void add_outcome(struct text *text) {
    if (action == ACTION_ROLLBACK)
        text_add(text, "\n  action    the domain was rolled back");
}

static void write_readable(const struct violation *violation, const char *expected, const char *found) {
    struct text text = begin_readable(violation->kind, violation->problem);
    if (violation->is_data && *current.ignore_entry) {
        text_add(&text, "\n  name      ");
        text_add(&text, current.ignore_entry);
    }
    if (violation->slot) {
        text_add(&text, "\n  slot      ");
        text_add_hex(&text, violation->slot);
    }
    text_add(&text, "\n  expected  ");
    text_add(&text, expected);
    text_add(&text, "\n  found     ");
    text_add(&text, found);
    add_outcome(&text);
    if (!violation->is_data && *current.ignore_entry) {
        text_add(&text, "\n  if the program is correct, relax this place with a line in a -fbailey-ignore list:\n    ");
        text_add(&text, current.ignore_entry);
    }
    text_write_line(&text, STDERR_FILENO);
}

const struct place *write_violation(const struct violation *violation, enum report_action taken) {
    action = taken;
    struct text expected = {expected_bytes, sizeof expected_bytes, 0};
    struct text found = {found_bytes, sizeof found_bytes, 0};
    void (*describe)(struct text *, uintptr_t) = violation->is_data ? text_add_hex : describe_address;
    read_site(&current, violation->site);
    if (violation->expectation)
        text_add(&expected, violation->expectation);
    else
        describe(&expected, violation->expected);
    describe(&found, violation->found);
    /* The file first: standard error may be a full pipe. */
    write_json(violation, expected.bytes, found.bytes);
    write_readable(violation, expected.bytes, found.bytes);
    return &current;
}

static void write_breach_json(const struct breach *breach, const char *instruction) {
    struct text json = begin_json(breach->kind, &current);
    add_member(&json, "message", breach->problem);
    add_member(&json, "action", action_names[action]);
    if (breach->access || breach->address)
        add_address_member(&json, "address", breach->address);
    if (breach->access)
        add_member(&json, "access", breach->access);
    if (breach->instruction)
        add_member(&json, "instruction", instruction);
    text_add(&json, "}");
    report_file_append(&json);
}

static void write_readable_breach(const struct breach *breach, const char *instruction) {
    struct text text = begin_readable(breach->kind, breach->problem);
    if (breach->access || breach->address) {
        text_add(&text, "\n  address   ");
        text_add_hex(&text, breach->address);
    }
    if (breach->instruction) {
        text_add(&text, "\n  at        ");
        text_add(&text, instruction);
    }
    add_outcome(&text);
    text_write_line(&text, STDERR_FILENO);
}

const struct place *write_breach(const struct breach *breach, enum report_action taken) {
    action = taken;
    if (breach->site)
        read_site(&current, breach->site);
    else
        locate_instruction(&current, breach->instruction);
    struct text instruction = {found_bytes, sizeof found_bytes, 0};
    describe_address(&instruction, breach->instruction);
    write_breach_json(breach, instruction.bytes);
    write_readable_breach(breach, instruction.bytes);
    return &current;
}

void write_repeats(const char *kind, const struct place *place, uint64_t count) {
    struct text json = begin_json("repeats", place);
    add_member(&json, "of", kind);
    text_add(&json, ",\"count\":");
    text_add_decimal(&json, count);
    text_add(&json, "}");
    report_file_append(&json);

    struct text text = {message_bytes, sizeof message_bytes, 0};
    text_add(&text, "bailey: repeats: ");
    text_add_decimal(&text, count);
    text_add(&text, " times in all, ");
    text_add(&text, kind);
    add_place(&text, place);
    text_write_line(&text, STDERR_FILENO);
}
