#include "process/options.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/fatal.h"
#include "base/text.h"
#include "process/hidden.h"
#include "process/ignore.h"
#include "process/outlet.h"
#include "process/report_file.h"

#define OPTION_LIMIT PATH_MAX
#define QUOTED_LIMIT 160

const char *mechanism_name(enum mechanism_kind kind) {
    static const char names[MECHANISM_COUNT][sizeof "smap-ring0"] = {
        [MECHANISM_AUTO] = "auto",
        [MECHANISM_HIDDEN] = "hidden",
        [MECHANISM_GUARD] = "guard",
        [MECHANISM_PAGES] = "pages",
        [MECHANISM_PKEY] = "pkey",
        [MECHANISM_SMAP] = "smap",
        [MECHANISM_SMAP_RING0] = "smap-ring0",
    };
    return names[kind];
}

static void describe_mistake(struct text *message, const char *option, const char *reason) {
    text_add(message, "BAILEY_OPTIONS: '");
    text_add_escaped(message, option, QUOTED_LIMIT);
    text_add(message, "': ");
    text_add(message, reason);
}

static _Noreturn void reject(const char *option, const char *reason) {
    TEXT(message, 900);
    describe_mistake(&message, option, reason);
    fatal(message.bytes);
}

static const char *value_of(const char *option, const char *key) {
    size_t length = strlen(key);
    return strncmp(option, key, length) == 0 && option[length] == '=' ? option + length + 1 : NULL;
}

static enum mechanism_kind choose_mechanism(const char *option, obstacle_finder *obstacle_to) {
    enum mechanism_kind kind = MECHANISM_AUTO;
    while (strcmp(strchr(option, '=') + 1, mechanism_name(kind)) != 0)
        if (++kind == MECHANISM_COUNT)
            reject(option, "unknown mechanism; use auto, hidden, guard, pages, pkey, smap or smap-ring0");
    const char *obstacle = kind == MECHANISM_AUTO ? NULL : obstacle_to(kind);
    if (!obstacle)
        return kind;
    TEXT(message, 256);
    text_add(&message, option);
    text_add(&message, " ");
    text_add(&message, obstacle);
    fatal(message.bytes);
}

/* The environment is the program's, and must not be changed to pass full names on to its children. */
static void describe_failure(struct text *reason, const char *option, int error) {
    const char *name = strchr(option, '=') + 1;
    text_add(reason, strerrordesc_np(error));
    if (error == ENOENT && *name && *name != '/')
        text_add(reason, "; a program that starts others in another folder needs the full name");
}

static void open_report_file(const char *option) {
    int error = report_file_open(value_of(option, "report"));
    if (!error)
        return;
    TEXT(reason, 256);
    text_add(&reason, "cannot open the report file: ");
    describe_failure(&reason, option, error);
    reject(option, reason.bytes);
}

static void read_ignore_list(const char *option) {
    struct ignore_mistake mistake;
    int error = ignore_add_file(value_of(option, "ignore"), &mistake);
    if (!error)
        return;
    TEXT(reason, 256);
    if (mistake.line) {
        text_add(&reason, "line ");
        text_add_decimal(&reason, mistake.line);
        text_add(&reason, ": ");
    }
    text_add(&reason, mistake.problem ?: "cannot read the ignore list: ");
    if (!mistake.problem)
        describe_failure(&reason, option, error);
    text_add(&reason, error == EACCES ? "; every user that the program runs as must be able to read it" : "");
    /* A trial's child may have another user, folder or root. Without the list it only reports more. */
    if ((error != EACCES && error != ENOENT) || !hidden_state()->log_only)
        reject(option, reason.bytes);
    TEXT(warning, 1024);
    text_add(&warning, has_report_destination() ? "" : "bailey: ");
    describe_mistake(&warning, option, reason.bytes);
    if (has_report_destination())
        warn_system_log(warning.bytes);
    else
        write_to_standard_error(&warning, false);
}

static bool starts_with_key(const char *text) {
    static const char keys[][sizeof "on_violation"] = {"on_violation", "report", "ignore",
                                                       "records",      "vaults", "domains"};
    for (size_t index = 0; index < sizeof keys / sizeof *keys; index++)
        if (value_of(text, keys[index]))
            return true;
    return false;
}

/* The length of what separates two options here, or 0. A file's name may hold a comma or a space, so one counts only if
 * a key follows it. */
static size_t separator_at(const char *at) {
    size_t length = strspn(at, ":,; \t\r\n");
    return starts_with_key(at + length) ? length : 0;
}

static bool has_wrong_separator(const char *text) {
    for (; *text; text++)
        if (separator_at(text) > strspn(text, ":"))
            return true;
    return false;
}

static _Noreturn void reject_separators(const char *options) {
    TEXT(reason, 700);
    text_add(&reason, "options are joined by colons; write BAILEY_OPTIONS=");
    for (const char *at = options + separator_at(options); *at; at += separator_at(at) ?: 1)
        text_add_escaped(&reason, separator_at(at) ? ":" : at, 1);
    reject(options, reason.bytes);
}

/* Copies the next option, and moves past it. False if there is none. */
static bool next_option(const char **rest, char option[OPTION_LIMIT]) {
    *rest += strspn(*rest, ":");
    size_t length = strcspn(*rest, ":");
    if (length >= OPTION_LIMIT)
        reject(*rest, "an option may have 4095 bytes at most");
    memcpy(option, *rest, length);
    option[length] = 0;
    *rest += length;
    return length;
}

static void apply_setting(const char *option, obstacle_finder *to_records, obstacle_finder *to_vaults,
                          obstacle_finder *to_domains) {
    const char *violation = value_of(option, "on_violation");
    if (violation) {
        hidden_state()->log_only = strcmp(violation, "log") == 0;
        if (!hidden_state()->log_only && strcmp(violation, "abort") != 0)
            reject(option, "the value must be abort or log");
    } else if (value_of(option, "records")) {
        hidden_state()->for_records = choose_mechanism(option, to_records);
    } else if (value_of(option, "vaults")) {
        hidden_state()->for_vaults = choose_mechanism(option, to_vaults);
    } else if (value_of(option, "domains")) {
        hidden_state()->for_domains = choose_mechanism(option, to_domains);
    } else if (!starts_with_key(option)) {
        reject(
            option,
            "unknown option; write key=value:key=value with on_violation, report, ignore, records, vaults or domains");
    }
}

void options_apply(obstacle_finder *to_records, obstacle_finder *to_vaults, obstacle_finder *to_domains) {
    const char *options = secure_getenv("BAILEY_OPTIONS");
    if (!options)
        return;
    if (has_wrong_separator(options))
        reject_separators(options);
    char option[OPTION_LIMIT];
    for (const char *rest = options; next_option(&rest, option);)
        apply_setting(option, to_records, to_vaults, to_domains);
    /* Files come last: on_violation decides what a failure to open one means. */
    for (const char *rest = options; next_option(&rest, option);)
        if (value_of(option, "report"))
            open_report_file(option);
    for (const char *rest = options; next_option(&rest, option);)
        if (value_of(option, "ignore"))
            read_ignore_list(option);
}
