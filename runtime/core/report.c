#include "core/report.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/fatal.h"
#include "core/functions.h"
#include "core/hidden.h"
#include "core/kernel.h"
#include "core/report_file.h"
#include "core/start.h"
#include "core/symbols.h"
#include "core/text.h"
#include "domain/hooks.h"
#include "log/log.h"

#define FIELD_BYTES 512
#define REMEMBERED_PLACES 1024

/* A site's strings, escaped. */
struct place {
    char function[FIELD_BYTES];
    char file[FIELD_BYTES];
    char line[16];
    char ignore_entry[FIELD_BYTES];
};

struct logged_place {
    uintptr_t origin; /* a site, or an instruction */
    const char *kind;
    const char *problem;
    uint64_t repeats;
    struct place place; /* a copy, since the site's library may be closed before the counts are printed */
};

/* Static, because a violation may come on a small signal stack. `writer` guards all of it. */
static struct place current;
static char expected_bytes[FIELD_BYTES], found_bytes[FIELD_BYTES], message_bytes[16 * FIELD_BYTES];
static struct logged_place logged[REMEMBERED_PLACES];
static size_t logged_count;
static long logging_process;
static const char *action;
static const char rollback[] = "rollback";

/* The process that holds the lock. A child of fork finds its parent's id here, and takes over. */
static long writer;

static uint64_t lock_reports(void) {
    uint64_t mask = block_all_signals();
    long self = KERNEL_CALL(SYS_getpid);
    while (__atomic_exchange_n(&writer, self, __ATOMIC_ACQUIRE) == self)
        KERNEL_CALL(SYS_sched_yield);
    if (logging_process != self)
        logged_count = 0;
    logging_process = self;
    return mask;
}

static void unlock_reports(uint64_t mask) {
    __atomic_store_n(&writer, 0, __ATOMIC_RELEASE);
    restore_signals(mask);
}

static const char *read_field(char *field, size_t capacity, const char *site) {
    struct text text = {field, capacity, 0};
    *field = 0;
    text_add_escaped(&text, site, capacity);
    return site + strlen(site) + 1;
}

static void read_site(struct place *place, const char *site) {
    site = read_field(place->function, sizeof place->function, site);
    site = read_field(place->file, sizeof place->file, site);
    site = read_field(place->line, sizeof place->line, site);
    read_field(place->ignore_entry, sizeof place->ignore_entry, site);
}

static void add_place(struct text *text, const struct place *place) {
    text_add(text, " in ");
    text_add(text, place->function);
    text_add(text, " (");
    text_add(text, place->file);
    if (strcmp(place->line, "0") != 0) {
        text_add(text, ":");
        text_add(text, place->line);
    }
    text_add(text, ")");
}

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
    text_add_decimal(&json, (uint64_t)logging_process);
    add_member(&json, "function", place->function);
    add_member(&json, "file", place->file);
    text_add(&json, ",\"line\":");
    text_add(&json, place->line);
    return json;
}

static void write_json(const struct violation *violation, const char *expected, const char *found) {
    struct text json = begin_json(violation->kind, &current);
    add_member(&json, "message", violation->problem);
    add_member(&json, "action", action);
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
    if (action == rollback)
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

/* Takes no lock: entries are only ever added. Once there is no room, the last one counts for all the rest. */
static bool count_repeat(uintptr_t origin, const char *kind, const char *problem) {
    size_t count = __atomic_load_n(&logged_count, __ATOMIC_ACQUIRE);
    for (struct logged_place *entry = logged; entry < logged + count; entry++) {
        if ((entry->origin == origin && entry->kind == kind && entry->problem == problem) ||
            (problem && entry == logged + REMEMBERED_PLACES - 1)) {
            __atomic_fetch_add(&entry->repeats, 1, __ATOMIC_RELAXED);
            return true;
        }
    }
    return false;
}

/* For the place that has just been reported. */
static void start_counting(uintptr_t origin, const char *kind, const char *problem) {
    if (logged_count == REMEMBERED_PLACES)
        return;
    logged[logged_count] = (struct logged_place){origin, kind, problem, 0, current};
    __atomic_store_n(&logged_count, logged_count + 1, __ATOMIC_RELEASE);
}

void forget_repeats(void) {
    logged_count = 0;
}

static void write_report(const struct violation *violation) {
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
}

void report_violation(const struct violation *violation) {
    int saved_errno = errno;
    start_runtime();
    if (!hidden_state()->log_only)
        roll_back_violation(violation);
    else if (has_domains())
        require_stack();
    HIDDEN_WRITING;
    uint64_t mask = lock_reports();
    action = hidden_state()->log_only ? "log" : "abort";
    if (!hidden_state()->log_only) {
        write_report(violation);
        die_by_abort_signal();
    }
    log_send(LOG_TOLERATED, violation->slot % USER_ADDRESS_LIMIT, violation->found);
    if (!count_repeat((uintptr_t)violation->site, violation->kind, NULL)) {
        write_report(violation);
        start_counting((uintptr_t)violation->site, violation->kind, NULL);
    }
    unlock_reports(mask);
    errno = saved_errno;
}

/* A hardened function's name is "function (file:line)". That line is the function's own, so it is left out. */
static void locate_instruction(struct place *place, uintptr_t instruction) {
    read_site(place, "unknown code\0?\0000\0");
    struct module module;
    if (!module_containing(instruction, &module))
        return;
    struct function function;
    const struct bailey_function_prefix *prefix =
        function_containing(&module, instruction, &function) ? function_prefix(&module, function.start) : NULL;
    if (!prefix) {
        read_field(place->function, sizeof place->function, "foreign code");
        read_field(place->file, sizeof place->file, *module.path ? module.path : program_invocation_name);
        return;
    }
    read_field(place->function, sizeof place->function, (const char *)function.start + prefix->name);
    char *file = NULL;
    for (char *next = place->function; (next = strstr(next, " (")); next++)
        file = next;
    if (!file)
        return;
    *file = 0;
    file += strlen(" (");
    file[strcspn(file, ":)")] = 0;
    struct text text = {place->file, sizeof place->file, 0};
    text_add(&text, file);
}

static void write_breach_json(const struct breach *breach, const char *instruction) {
    struct text json = begin_json(breach->kind, &current);
    add_member(&json, "message", breach->problem);
    add_member(&json, "action", action);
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

static void write_breach(const struct breach *breach) {
    if (breach->site)
        read_site(&current, breach->site);
    else
        locate_instruction(&current, breach->instruction);
    struct text instruction = {found_bytes, sizeof found_bytes, 0};
    describe_address(&instruction, breach->instruction);
    write_breach_json(breach, instruction.bytes);
    write_readable_breach(breach, instruction.bytes);
}

void report_breach(const struct breach *breach) {
    start_runtime();
    roll_back_breach(breach);
    lock_reports();
    action = "abort";
    write_breach(breach);
    die_by_abort_signal();
}

void report_rollback(const struct violation *violation, const struct breach *breach) {
    const char *kind = violation->kind ?: breach->kind;
    const char *problem = violation->kind ? violation->problem : breach->problem;
    uintptr_t origin = (uintptr_t)(violation->kind ? violation->site : breach->site) ?: breach->instruction;
    if (count_repeat(origin, kind, problem))
        return;
    int saved_errno = errno;
    uint64_t mask = lock_reports();
    action = rollback;
    if (violation->kind)
        write_report(violation);
    else
        write_breach(breach);
    start_counting(origin, kind, problem);
    unlock_reports(mask);
    errno = saved_errno;
}

static void write_repeats(const struct logged_place *entry) {
    struct text json = begin_json("repeats", &entry->place);
    add_member(&json, "of", entry->kind);
    text_add(&json, ",\"count\":");
    text_add_decimal(&json, entry->repeats + 1);
    text_add(&json, "}");
    report_file_append(&json);

    struct text text = {message_bytes, sizeof message_bytes, 0};
    text_add(&text, "bailey: repeats: ");
    text_add_decimal(&text, entry->repeats + 1);
    text_add(&text, " times in all, ");
    text_add(&text, entry->kind);
    add_place(&text, &entry->place);
    text_write_line(&text, STDERR_FILENO);
}

__attribute__((destructor(101))) static void write_repeat_counts(void) {
    if (!logged_count)
        return;
    uint64_t mask = lock_reports();
    for (size_t index = 0; index < logged_count; index++)
        if (logged[index].repeats)
            write_repeats(&logged[index]);
    unlock_reports(mask);
}
