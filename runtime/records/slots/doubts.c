#include "records/slots/doubts.h"

#include "base/modules.h"
#include "records/slots/entries.h"
#include "records/table.h"
#include "records/tags.h"

#define EVIDENCE_COUNT 256
#define IN_TRANSIT_COUNT 2048
#define IN_TRANSIT_PROBES 16
/* A doubt in transit is one word: the voucher, with the argument's number and a hash of the thread and offset in the
 * unused bits above the address. */
#define ARGUMENT_SHIFT 47
#define ARGUMENT_BITS ((uintptr_t)BAILEY_POSITION_ARGUMENT << ARGUMENT_SHIFT)
#define SENDER_BITS ((uintptr_t)0x1ff << 50)
#define FLAG_BITS ((uintptr_t)15)

struct evidence {
    uintptr_t value;
    struct violation violation;
};

struct doubts {
    struct evidence evidence[EVIDENCE_COUNT];
    uintptr_t in_transit[IN_TRANSIT_COUNT + IN_TRANSIT_PROBES];
};
ASSERT_FITS(HIDDEN_DOUBTS, sizeof(struct doubts), BAILEY_GUARD_TABLE);

static struct doubts HIDDEN *doubts(void) {
    return HIDDEN_AT(struct doubts, HIDDEN_DOUBTS);
}

/* Keyed, so that input cannot be chosen to push a doubt out. */
static uintptr_t hash(uintptr_t word) {
    return ((word ^ *HIDDEN_AT(uintptr_t, BAILEY_CANARY)) * HASH_MULTIPLIER) >> 40;
}

/* Two values may hash to one entry, which only makes a report less precise. */
static struct evidence HIDDEN *evidence_for(uintptr_t value) {
    return &doubts()->evidence[hash(value) % EVIDENCE_COUNT];
}

static bool shows_swap(const struct violation *violation) {
    return !violation->expectation && is_loaded_code(violation->expected);
}

/* A function that replaced another cannot be a callback that was never set. So the entry check is made to refuse it
 * too, in case the doubt is lost on the way. */
uintptr_t doubt(uintptr_t value, const struct violation *violation) {
    HIDDEN_WRITING;
    if (!*HIDDEN_AT(uint64_t, BAILEY_HAS_DOUBTS))
        *HIDDEN_AT(uint64_t, BAILEY_HAS_DOUBTS) = 1;
    hidden_store(evidence_for(value), &(struct evidence){value, *violation}, sizeof(struct evidence));
    bool is_swapped = shows_swap(violation);
    if (is_swapped && !is_in_domain() && passes_entry_check(value))
        distrust_function(value);
    return record_in_state(value, is_swapped ? RECORD_SWAPPED : RECORD_DOUBTED);
}

uintptr_t doubt_again(uintptr_t value) {
    return record_in_state(value, RECORD_DOUBTED);
}

bool is_known_as_flagged(uintptr_t value) {
    const struct evidence HIDDEN *evidence = evidence_for(value);
    return (value & FLAG_BITS) && evidence->value == value && !evidence->violation.slot &&
           evidence->violation.expectation && passes_entry_check(value & ~FLAG_BITS);
}

void report_doubt(uintptr_t value, const char *site) {
    struct evidence evidence;
    hidden_load(&evidence, evidence_for(value), sizeof evidence);
    struct module module;
    if (evidence.value != value || !evidence.violation.kind || !evidence.violation.problem)
        evidence.violation = (struct violation){.kind = "function-pointer",
                                                .problem = "failed an earlier check, before a call",
                                                .expectation = "a value that the program stored",
                                                .found = value};
    /* Its library may have been closed. */
    if (!module_containing((uintptr_t)evidence.violation.site, &module))
        evidence.violation.site = site;
    report_violation(&evidence.violation);
}

struct transit {
    uintptr_t HIDDEN *places;
    uintptr_t sender;
    uintptr_t argument;
};

static struct transit transit_of(uintptr_t value, uint64_t position) {
    uintptr_t sender = hash((uintptr_t)__builtin_thread_pointer() + (position & ~BAILEY_POSITION_ARGUMENT));
    return (struct transit){&doubts()->in_transit[hash(value ^ sender) % IN_TRANSIT_COUNT],
                            (sender << 40) & SENDER_BITS, (position << ARGUMENT_SHIFT) & ARGUMENT_BITS};
}

/* If there is no room, the new doubt replaces an old one, presumably never received. */
static void leave_doubt(uintptr_t value, uintptr_t voucher, uint64_t position) {
    HIDDEN_WRITING;
    struct transit transit = transit_of(value, position);
    uintptr_t entry = voucher | transit.sender | transit.argument;
    for (size_t index = 0; index < IN_TRANSIT_PROBES; index++) {
        uintptr_t empty = 0;
        if (__atomic_compare_exchange_n(&transit.places[index], &empty, entry, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return;
    }
    __atomic_store_n(transit.places, entry, __ATOMIC_RELAXED);
}

/* Returns 0 if there is none. */
static uintptr_t take_doubt(uintptr_t value, uint64_t position) {
    struct transit transit = transit_of(value, position);
    for (size_t index = 0; index < IN_TRANSIT_PROBES; index++) {
        uintptr_t entry = __atomic_load_n(&transit.places[index], __ATOMIC_RELAXED);
        uintptr_t voucher = entry & ~(SENDER_BITS | ARGUMENT_BITS);
        uintptr_t argument = entry & ARGUMENT_BITS;
        if (record_doubts(voucher, value) && (entry & SENDER_BITS) == transit.sender &&
            (!argument || !transit.argument || argument == transit.argument)) {
            HIDDEN_WRITING;
            __atomic_store_n(&transit.places[index], 0, __ATOMIC_RELAXED);
            return voucher;
        }
    }
    return 0;
}

void send_voucher(uintptr_t value, uintptr_t voucher, uint64_t position) {
    if (!*HIDDEN_AT(uint64_t, BAILEY_HAS_DOUBTS))
        return;
    if (voucher != value) {
        leave_doubt(value, voucher, position);
        return;
    }
    while (take_doubt(value, position))
        continue;
    trust_function(value);
}

static bool was_swapped_in(uintptr_t value) {
    struct evidence evidence;
    if (evidence_for(value)->value != value || !(tag_get(value) & FUNCTION_IS_DISTRUSTED))
        return false;
    hidden_load(&evidence, evidence_for(value), sizeof evidence);
    return shows_swap(&evidence.violation);
}

uintptr_t receive_voucher(uintptr_t value, uint64_t position) {
    if (!*HIDDEN_AT(uint64_t, BAILEY_HAS_DOUBTS))
        return value;
    return take_doubt(value, position) ?: was_swapped_in(value) ? record_in_state(value, RECORD_SWAPPED) : value;
}

void hand_to_foreign_code(uintptr_t receiver, uintptr_t value, uintptr_t voucher, const char *site) {
    if (voucher == value && !(tag_get(value) & FUNCTION_IS_GIVEN) && !is_in_system(receiver))
        add_function_fact(value, FUNCTION_IS_GIVEN);
    if (voucher != value && is_loaded_code(value) && !is_known_as_flagged(value))
        report_doubt(value, site);
}

void part_from_voucher(uintptr_t value, uintptr_t voucher, const char *site) {
    if (voucher == value)
        trust_function(value);
    else if (!is_loaded_code(value) || !passes_entry_check(value))
        return;
    else if (is_in_domain()) /* distrust would outlast the domain's rollback */
        report_doubt(value, site);
    else
        distrust_function(value);
}

EXPORT_COLD void __bailey_send(uintptr_t value, uintptr_t voucher, uint64_t position) {
    hidden_enter();
    send_voucher(value, voucher, position);
}

EXPORT_COLD uintptr_t __bailey_receive(uintptr_t value, uint64_t position) {
    hidden_enter();
    return receive_voucher(value, position);
}

EXPORT_COLD void __bailey_hand_over(uintptr_t receiver, uintptr_t value, uintptr_t voucher, uint64_t position,
                                    const char *site) {
    hidden_enter();
    bool is_old_news = voucher == value && ((tag_get(value) & FUNCTION_IS_GIVEN) || is_known_as_system(receiver));
    if (!value || is_old_news || is_hardened_code(receiver))
        return;
    if (voucher != value)
        take_doubt(value, position);
    hand_to_foreign_code(receiver, value, voucher, site);
}

EXPORT_COLD void __bailey_part(uintptr_t value, uintptr_t voucher, const char *site) {
    hidden_enter();
    part_from_voucher(value, voucher, site);
}

EXPORT_COLD void __bailey_turn_into_data(uintptr_t value, uintptr_t voucher, const char *site) {
    hidden_enter();
    part_from_voucher(value, voucher, site);
    if (voucher == value)
        add_function_fact(value, FUNCTION_IS_DATA);
}
