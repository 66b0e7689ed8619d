#include "process/report_text.h"

#include <string.h>
#include <time.h>

#include "base/kernel.h"
#include "base/symbols.h"
#include "process/hidden.h"
#include "process/outlet.h"
#include "process/report_file.h"
#include "process/report_origin.h"

static const char action_names[][sizeof "rollback"] = {
    [ACTION_ABORT] = "abort", [ACTION_LOG] = "log", [ACTION_ROLLBACK] = "rollback"};

/* Static, because a violation may come on a small signal stack. */
static struct place current;
static struct backtrace trace;
static enum report_action action;
static char expected_bytes[FIELD_BYTES], found_bytes[FIELD_BYTES], message_bytes[REPORT_BYTES];

static struct text begin_json(const char *kind, const struct place *place) {
    struct timespec now = {0};
    KERNEL_CALL(SYS_clock_gettime, CLOCK_REALTIME, &now);
    struct text json = {message_bytes, sizeof message_bytes, 0};
    text_add(&json, "{\"format\":1");
    text_add_member(&json, "kind", kind);
    text_add(&json, ",\"time\":");
    text_add_decimal(&json, (uint64_t)now.tv_sec);
    text_add(&json, ",\"pid\":");
    text_add_decimal(&json, (uint64_t)KERNEL_CALL(SYS_getpid));
    text_add_member(&json, "function", place->function);
    text_add_member(&json, "file", place->file);
    text_add(&json, ",\"line\":");
    text_add(&json, place->line);
    return json;
}

/* The site of checked data has a name where others have an ignore list entry. */
static void add_ignore_member(struct text *json, const struct place *place, bool is_data) {
    if (*place->ignore_entry)
        text_add_member(json, is_data ? "name" : "ignore", place->ignore_entry);
}

static void finish_json(struct text *json) {
    add_executable_members(json);
    add_backtrace_member(json, &trace);
    text_add(json, "}");
    report_file_append(json, action == ACTION_ABORT);
}

static void write_json(const struct violation *violation, const char *expected, const char *found) {
    struct text json = begin_json(violation->kind, &current);
    text_add_member(&json, "message", violation->problem);
    text_add_member(&json, "action", action_names[action]);
    if (violation->slot)
        text_add_hex_member(&json, "slot", violation->slot);
    text_add_member(&json, "expected", expected);
    if (!violation->expectation)
        text_add_hex_member(&json, "expected_address", violation->expected);
    text_add_member(&json, "found", found);
    text_add_hex_member(&json, "found_address", violation->found);
    add_ignore_member(&json, &current, violation->is_data);
    finish_json(&json);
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
    add_backtrace_lines(text, &trace);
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
    if (violation->is_data) {
        text_add(&text,
                 "\n  if the program is correct, call bailey_data_define after the write that Bailey cannot see");
    } else if (*current.ignore_entry) {
        text_add(&text, "\n  if the program is correct, relax this place with a line in a -fbailey-ignore list:\n    ");
        text_add(&text, current.ignore_entry);
    }
    write_to_standard_error(&text, action == ACTION_ABORT);
}

/* A trial with somewhere else for its reports leaves standard error to the program, unless the program must end. */
static bool is_printed(bool has_destination, enum report_action taken) {
    return !has_destination || !hidden_state()->log_only || taken == ACTION_ABORT;
}

/* A rollback is reported once the domain's stack has been left. */
static void trace_violation(const struct violation *violation) {
    trace.count = 0;
    if (action != ACTION_ROLLBACK)
        take_backtrace(&trace, (struct known_damage){violation->slot, violation->expected});
}

/* Private code's callers are left out too, since which calls it makes may depend on a secret. */
static void trace_breach(const struct breach *breach) {
    trace.count = 0;
    if (action == ACTION_ROLLBACK || strcmp(breach->kind, "private") == 0)
        add_to_backtrace(&trace, breach->instruction);
    else
        take_backtrace(&trace, (struct known_damage){0});
}

const struct place *write_violation(const struct violation *violation, enum report_action taken) {
    action = taken;
    struct text expected = {expected_bytes, sizeof expected_bytes, 0};
    struct text found = {found_bytes, sizeof found_bytes, 0};
    void (*describe)(struct text *, uintptr_t) = violation->is_data ? text_add_hex : describe_address;
    read_site(&current, violation->site);
    if (violation->expectation)
        text_add(&expected, violation->expectation);
    else if (violation->is_secret)
        text_add(&expected, "not shown: it is in a vault");
    else
        describe(&expected, violation->expected);
    if (violation->is_secret)
        text_add(&found, "not shown");
    else
        describe(&found, violation->found);
    current.problem = violation->problem;
    trace_violation(violation);
    bool has_destination = has_report_destination();
    if (has_destination)
        write_json(violation, expected.bytes, found.bytes);
    if (is_printed(has_destination, taken))
        write_readable(violation, expected.bytes, found.bytes);
    return &current;
}

static void write_breach_json(const struct breach *breach, const char *instruction) {
    struct text json = begin_json(breach->kind, &current);
    text_add_member(&json, "message", breach->problem);
    text_add_member(&json, "action", action_names[action]);
    if (breach->access || breach->address)
        text_add_hex_member(&json, "address", breach->address);
    if (breach->access)
        text_add_member(&json, "access", breach->access);
    if (breach->instruction)
        text_add_member(&json, "instruction", instruction);
    if (breach->advice)
        text_add_member(&json, "advice", breach->advice);
    finish_json(&json);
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
    if (breach->advice) {
        text_add(&text, "\n  advice    ");
        text_add(&text, breach->advice);
    }
    add_outcome(&text);
    write_to_standard_error(&text, action == ACTION_ABORT);
}

const struct place *write_breach(const struct breach *breach, enum report_action taken) {
    action = taken;
    if (breach->site)
        read_site(&current, breach->site);
    else
        locate_instruction(&current, breach->instruction);
    struct text instruction = {found_bytes, sizeof found_bytes, 0};
    describe_address(&instruction, breach->instruction);
    current.problem = breach->problem;
    trace_breach(breach);
    bool has_destination = has_report_destination();
    if (has_destination)
        write_breach_json(breach, instruction.bytes);
    if (is_printed(has_destination, taken))
        write_readable_breach(breach, instruction.bytes);
    return &current;
}

static void write_repeats_json(const char *kind, const struct place *place, uint64_t count) {
    struct text json = begin_json("repeats", place);
    text_add_member(&json, "of", kind);
    text_add(&json, ",\"count\":");
    text_add_decimal(&json, count);
    if (place->problem)
        text_add_member(&json, "message", place->problem);
    add_ignore_member(&json, place, strcmp(kind, "data") == 0);
    add_executable_members(&json);
    text_add(&json, "}");
    report_file_append(&json, false);
}

void write_repeats(const char *kind, const struct place *place, uint64_t count) {
    hidden_enter();
    bool has_destination = has_report_destination();
    if (has_destination)
        write_repeats_json(kind, place, count);
    if (!is_printed(has_destination, ACTION_LOG))
        return;
    struct text text = {message_bytes, sizeof message_bytes, 0};
    text_add(&text, "bailey: repeats: ");
    text_add_decimal(&text, count);
    text_add(&text, " times in all, ");
    text_add(&text, kind);
    add_place(&text, place);
    write_to_standard_error(&text, false);
}
