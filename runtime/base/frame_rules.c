#include "base/frame_rules.h"

#include "base/functions.h"

/* DWARF 4, section 7.23. The first three carry an operand in their low six bits. */
enum operation : uint8_t {
    ADVANCE = 0x40,
    SAVED = 0x80,
    RESTORE = 0xc0,
    NOTHING = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2 = 0x03,
    ADVANCE_4 = 0x04,
    SAVED_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    IN_REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    CFA = 0x0c,
    CFA_REGISTER = 0x0d,
    CFA_OFFSET = 0x0e,
    CFA_EXPRESSION = 0x0f,
    SAVED_AT_EXPRESSION = 0x10,
    SAVED_SIGNED = 0x11,
    CFA_SIGNED = 0x12,
    CFA_OFFSET_SIGNED = 0x13,
    VALUE_EXPRESSION = 0x16,
    ARGUMENTS_SIZE = 0x2e,
};
#define OPERAND_BITS 0x3f
#define EXPRESSION_REGISTER_PLUS 0x70
#define EXPRESSION_LOAD 0x06
#define REMEMBERED_STATES 4

/* Past its end it gives zeroes. */
struct reader {
    const uint8_t *next, *end;
};

struct machine {
    struct frame_rules rules, initial, remembered[REMEMBERED_STATES];
    size_t remembered_count;
    uint64_t code_unit;
    int64_t data_unit;
    uintptr_t location;
};

static struct reader take(struct reader *reader, size_t size) {
    const uint8_t *start = reader->next;
    reader->next += smaller(size, (size_t)(reader->end - start));
    return (struct reader){start, reader->next};
}

static uint64_t read_fixed(struct reader *reader, size_t size) {
    struct reader part = take(reader, size);
    return load_part(part.next, (size_t)(part.end - part.next));
}

static uint64_t read_leb128(struct reader *reader, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = read_fixed(reader, 1);
        value |= (byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return is_signed && (byte & 0x40) ? value | (~(uint64_t)0x7f << shift) : value;
    }
    return value;
}

static uint64_t read_unsigned(struct reader *reader) {
    return read_leb128(reader, false);
}

static int64_t read_signed(struct reader *reader) {
    return (int64_t)read_leb128(reader, true);
}

static struct rule make_rule(unsigned kind, uint64_t base, int64_t offset) {
    if (base > DWARF_CFA || offset != (int32_t)offset)
        return (struct rule){.kind = RULE_LOST};
    return (struct rule){kind, (uint8_t)base, (int32_t)offset};
}

/* Knows the expressions that compilers give to a realigned stack: a register plus an offset, or what is stored there.
 */
static struct rule read_expression(struct reader *reader, bool gives_address) {
    struct reader expression = take(reader, read_unsigned(reader));
    uint64_t base = read_fixed(&expression, 1) - EXPRESSION_REGISTER_PLUS;
    int64_t offset = read_signed(&expression);
    bool loads = !gives_address && expression.end - expression.next == 1 && *expression.next == EXPRESSION_LOAD;
    if (base >= DWARF_REGISTERS || expression.next + loads != expression.end)
        return (struct rule){.kind = RULE_LOST};
    return make_rule(loads || gives_address ? RULE_STORED : RULE_SUM, base, offset);
}

static bool change_register(struct machine *machine, enum operation operation, uint64_t number, struct reader *reader) {
    struct rule rule = {.kind = operation == UNDEFINED ? RULE_LOST : RULE_SAME};
    if (operation == SAVED_EXTENDED || operation == SAVED_SIGNED)
        rule = make_rule(RULE_STORED, DWARF_CFA,
                         (int64_t)read_leb128(reader, operation == SAVED_SIGNED) * machine->data_unit);
    else if (operation == IN_REGISTER)
        rule = make_rule(RULE_SUM, read_unsigned(reader), 0);
    else if (operation == SAVED_AT_EXPRESSION || operation == VALUE_EXPRESSION)
        rule = read_expression(reader, operation == SAVED_AT_EXPRESSION);
    /* Vector registers have higher numbers, and never lead to a frame. */
    if (number < DWARF_REGISTERS)
        machine->rules.of[number] = operation == RESTORE_EXTENDED ? machine->initial.of[number] : rule;
    return true;
}

static bool change_frame_address(struct machine *machine, enum operation operation, struct reader *reader) {
    struct rule *rule = &machine->rules.of[DWARF_CFA];
    uint64_t base = operation == CFA_OFFSET || operation == CFA_OFFSET_SIGNED ? rule->base : read_unsigned(reader);
    int64_t offset = rule->offset;
    if (operation == CFA || operation == CFA_OFFSET)
        offset = (int64_t)read_unsigned(reader);
    else if (operation != CFA_REGISTER)
        offset = read_signed(reader) * machine->data_unit;
    *rule = make_rule(RULE_SUM, base, offset);
    return true;
}

/* False for an operation that is unknown, or out of place. */
static bool step(struct machine *machine, struct reader *reader) {
    enum operation operation = (enum operation)read_fixed(reader, 1);
    uint64_t operand = operation & OPERAND_BITS;
    switch (operation < ADVANCE ? operation : operation & ~OPERAND_BITS) {
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        operand = read_fixed(reader, (size_t)1 << (operation - ADVANCE_1));
        __attribute__((fallthrough));
    case ADVANCE:
        machine->location += operand * machine->code_unit;
        return true;
    case SAVED:
        return change_register(machine, SAVED_EXTENDED, operand, reader);
    case RESTORE:
        return change_register(machine, RESTORE_EXTENDED, operand, reader);
    case SAVED_EXTENDED:
    case SAVED_SIGNED:
    case RESTORE_EXTENDED:
    case UNDEFINED:
    case SAME_VALUE:
    case IN_REGISTER:
    case SAVED_AT_EXPRESSION:
    case VALUE_EXPRESSION:
        return change_register(machine, operation, read_unsigned(reader), reader);
    case CFA:
    case CFA_SIGNED:
    case CFA_REGISTER:
    case CFA_OFFSET:
    case CFA_OFFSET_SIGNED:
        return change_frame_address(machine, operation, reader);
    case CFA_EXPRESSION:
        machine->rules.of[DWARF_CFA] = read_expression(reader, false);
        return true;
    case REMEMBER_STATE:
        if (machine->remembered_count == REMEMBERED_STATES)
            return false;
        ASSIGN(machine->remembered[machine->remembered_count], machine->rules);
        machine->remembered_count++;
        return true;
    case RESTORE_STATE:
        if (!machine->remembered_count)
            return false;
        machine->remembered_count--;
        ASSIGN(machine->rules, machine->remembered[machine->remembered_count]);
        return true;
    case ARGUMENTS_SIZE:
        read_unsigned(reader);
        return true;
    default:
        return operation == NOTHING;
    }
}

static bool run(struct machine *machine, struct reader program, uintptr_t instruction) {
    while (program.next < program.end && machine->location <= instruction)
        if (!step(machine, &program))
            return false;
    return true;
}

/* An entry of the table, without its length. Empty unless all of it is in the module. */
static struct reader entry_at(const struct module *module, const uint8_t *start) {
    size_t size = module_contains(module, (uintptr_t)start) ? load_part(start, sizeof(uint32_t)) : 0;
    start += sizeof(uint32_t);
    return (struct reader){start, module_contains(module, (uintptr_t)start + size - 1) ? start + size : start};
}

static size_t encoded_size(uint64_t encoding) {
    return encoding & 7 ? (size_t)1 << ((encoding & 7) - 1) : WORD_BYTES;
}

/* Each letter after the "z" announces some data. Returns the size of an address in a function's entry. */
static size_t read_augmentation(const char *letters, struct reader data) {
    for (; *letters && *letters != 'R'; letters++) {
        if (*letters == 'P')
            take(&data, encoded_size(read_fixed(&data, 1)));
        else if (*letters == 'L')
            take(&data, 1);
    }
    return *letters ? encoded_size(read_fixed(&data, 1)) : WORD_BYTES;
}

/* .eh_frame_hdr has three words, and then for each function the distances to its start and to its entry. */
static const uint8_t *find_entry(const struct module *module, uintptr_t function) {
    const uint8_t *index = (const uint8_t *)(module->bias + module_header(module, PT_GNU_EH_FRAME)->p_vaddr);
    const int32_t(*pairs)[2] = (const void *)(index + (3 * sizeof(uint32_t)));
    for (size_t count = function_count(module); count > 1; count -= count / 2)
        if ((uintptr_t)index + pairs[count / 2][0] <= function)
            pairs += count / 2;
    return index + pairs[0][1];
}

const struct frame_rules *frame_rules_at(const struct module *module, uintptr_t instruction) {
    /* Static, because a report may be made on a small signal stack. */
    static struct machine machine;
    struct function function;
    if (!function_containing(module, instruction, &function))
        return NULL;
    struct reader own = entry_at(module, find_entry(module, function.start));
    const uint8_t *link = own.next;
    struct reader common = entry_at(module, link - read_fixed(&own, sizeof(uint32_t)));

    take(&common, sizeof(uint32_t) + 1); /* its mark and version */
    const char *letters = (const char *)common.next;
    while (read_fixed(&common, 1))
        continue;
    if (common.next == common.end || (*letters && *letters != 'z'))
        return NULL;
    machine.code_unit = read_unsigned(&common);
    machine.data_unit = read_signed(&common);
    if (read_unsigned(&common) != DWARF_RIP)
        return NULL;
    size_t address_size = read_augmentation(letters, take(&common, *letters ? read_unsigned(&common) : 0));
    take(&own, 2 * address_size); /* the function's start and size */
    take(&own, *letters ? read_unsigned(&own) : 0);

    machine.location = function.start;
    machine.remembered_count = 0;
    for (size_t number = 0; number <= DWARF_CFA; number++)
        machine.rules.of[number] = (struct rule){.kind = number < DWARF_RIP ? RULE_SAME : RULE_LOST};
    if (!run(&machine, common, instruction))
        return NULL;
    ASSIGN(machine.initial, machine.rules);
    return run(&machine, own, instruction) ? &machine.rules : NULL;
}
