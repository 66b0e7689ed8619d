#include "isolation/smap/decode.h"

#include "base/base.h"

#define LONGEST_INSTRUCTION 15

/* What follows each opcode:
 *   .  nothing            m  ModRM                      r  ModRM that never has an address
 *   b  one byte           B  ModRM and one byte         t  ModRM, and one byte for `test`
 *   z  two or four        Z  ModRM and two or four      T  ModRM, and two or four for `test`
 *   w  two                e  three                      d  four
 *   D  ModRM and four     v  two, four or eight         a  an address
 * or what it is instead:
 *   p  a prefix           x  REX                        0, 8, A  an escape to 0f, 0f38 or 0f3a
 *   V  VEX or EVEX        -  invalid */
static const char one_byte_forms[] = "mmmmbz--mmmmbz-0"
                                     "mmmmbz--mmmmbz--"
                                     "mmmmbzp-mmmmbzp-"
                                     "mmmmbzp-mmmmbzp-"
                                     "xxxxxxxxxxxxxxxx"
                                     "................"
                                     "--VmppppzZbB...."
                                     "bbbbbbbbbbbbbbbb"
                                     "BZ-Bmmmmmmmmmmmm"
                                     "..........-....."
                                     "aaaa....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.VVBZe.w..b-."
                                     "mmmm---.mmmmmmmm"
                                     "bbbbbbbbdd-b...."
                                     "p.pp..tT......mm";
static const char two_byte_forms[] = "mmmm-.....-.-m.B"
                                     "mmmmmmmmmmmmmmmm"
                                     "rrrr----mmmmmmmm"
                                     "......-.8-A-----"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mmmmmmmm"
                                     "dddddddddddddddd"
                                     "mmmmmmmmmmmmmmmm"
                                     "...mBmmm...mBmmm"
                                     "mmmmmmmmmmBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm";

struct reader {
    const uint8_t *bytes;
    size_t available, used;
    bool is_wide, has_short_operand, has_short_address;
};

/* Gives zeroes past the end. decode_instruction then finds the size too large, and fails. */
static uint8_t peek_byte(const struct reader *reader) {
    return reader->used < reader->available ? reader->bytes[reader->used] : 0;
}

static uint8_t take_byte(struct reader *reader) {
    uint8_t byte = peek_byte(reader);
    reader->used++;
    return byte;
}

/* Two-byte VEX, three-byte VEX, EVEX, or AMD's XOP. */
static char take_vector_opcode(struct reader *reader, uint8_t escape) {
    uint8_t first = take_byte(reader);
    unsigned map = escape == 0xc5 ? 1 : first & (escape == 0x62 ? 0x07 : 0x1f);
    reader->used += escape == 0xc5 ? 0 : escape == 0x62 ? 2 : 1;
    uint8_t opcode = take_byte(reader);
    if (map == 1)
        return two_byte_forms[opcode];
    return (char)(map == 3 || map == 8 ? 'B' : map == 10 ? 'D' : 'm');
}

static char take_opcode(struct reader *reader, struct instruction *instruction) {
    uint8_t byte = take_byte(reader);
    char form = one_byte_forms[byte];
    for (; form == 'p' || form == 'x'; form = one_byte_forms[byte = take_byte(reader)]) {
        reader->is_wide = form == 'x' && (byte & 8);
        reader->has_short_operand |= byte == 0x66;
        reader->has_short_address |= byte == 0x67;
        instruction->has_selecting_prefix |= byte == 0x66 || byte == 0xf2 || byte == 0xf3;
    }
    if (form == 'V' || (byte == 0x8f && (peek_byte(reader) & 0x38)))
        return take_vector_opcode(reader, byte);
    instruction->opcode = byte;
    if (form == '0') {
        form = two_byte_forms[byte = take_byte(reader)];
        instruction->opcode = (instruction->opcode << 8) | byte;
    }
    if (form != '8' && form != 'A')
        return form;
    instruction->opcode = (instruction->opcode << 8) | take_byte(reader);
    return form == '8' ? 'm' : 'B';
}

static uint8_t take_operand(struct reader *reader) {
    uint8_t modrm = take_byte(reader);
    unsigned mode = modrm >> 6, base = modrm & 7;
    if (mode != 3 && base == 4)
        base = take_byte(reader) & 7;
    reader->used += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    return modrm;
}

static size_t immediate_bytes(const struct reader *reader, char form, uint8_t modrm) {
    size_t operand = reader->has_short_operand && !reader->is_wide ? 2 : 4;
    bool is_test = (modrm & 0x30) == 0;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
    case 'D':
        return 4;
    case 'z':
    case 'Z':
        return operand;
    case 'v':
        return reader->is_wide ? 8 : operand;
    case 'a':
        return reader->has_short_address ? 4 : 8;
    case 't':
        return is_test;
    case 'T':
        return is_test ? operand : 0;
    default:
        return 0;
    }
}

bool decode_instruction(const uint8_t *bytes, size_t available, struct instruction *instruction) {
    struct reader reader = {.bytes = bytes, .available = smaller(available, LONGEST_INSTRUCTION)};
    *instruction = (struct instruction){0};
    char form = take_opcode(&reader, instruction);
    if (form == 'r')
        instruction->modrm = take_byte(&reader);
    else if (form == 'm' || form == 'B' || form == 'Z' || form == 'D' || form == 't' || form == 'T')
        instruction->modrm = take_operand(&reader);
    instruction->size = reader.used + immediate_bytes(&reader, form, instruction->modrm);
    /* AMD's extrq and insertq, alone among two-byte opcodes, have two immediates. */
    if (instruction->opcode == 0x0f78 && instruction->has_selecting_prefix)
        instruction->size += 2;
    return form != '-' && instruction->size <= reader.available;
}
