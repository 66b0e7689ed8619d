#include "domain/stores.h"

#include "domain/state.h"
#include "isolation/pkey.h"

#define MASKS_COMPONENT 5

enum prefix { NO_PREFIX, PREFIX_66, PREFIX_F3, PREFIX_F2 };
enum map { MAP_PLAIN, MAP_0F, MAP_0F38, MAP_0F3A };

struct instruction {
    enum map map;
    enum prefix prefix;
    bool has_66, is_wide, is_vector;
    size_t vector_bytes;
    unsigned mask; /* the number of an AVX-512 mask register, or 0 */
    uint8_t opcode;
    unsigned extension; /* the middle field of the next byte, where it has one */
};

static const uint8_t *read_prefixes(const uint8_t *code, struct instruction *found) {
    for (;; code++) {
        if (*code == 0xf3 || *code == 0xf2)
            found->prefix = *code == 0xf3 ? PREFIX_F3 : PREFIX_F2;
        else if (*code == 0x66)
            found->has_66 = true;
        else if ((*code & 0xf0) == 0x40)
            found->is_wide = *code & 8;
        else if (*code != 0xf0 && (*code & 0xfc) != 0x64 && (*code & 0xe7) != 0x26)
            break;
    }
    found->prefix = found->prefix ?: found->has_66;
    return code;
}

static struct instruction decode(const uint8_t *code) {
    struct instruction found = {.vector_bytes = 16};
    code = read_prefixes(code, &found);
    if (*code == 0xc5 || *code == 0xc4 || *code == 0x62) {
        uint8_t fields = code[*code == 0xc5 ? 1 : 2];
        found.is_vector = true;
        found.map = *code == 0xc5 ? MAP_0F : code[1] & 7;
        found.prefix = fields & 3;
        found.is_wide = *code != 0xc5 && (fields & 0x80);
        found.vector_bytes <<= *code == 0x62 ? code[3] >> 5 & 3 : fields >> 2 & 1;
        found.mask = *code == 0x62 ? code[3] & 7 : 0;
        code += *code == 0xc5 ? 2 : *code == 0xc4 ? 3 : 4;
    } else if (*code == 0x0f) {
        found.map = code[1] == 0x38 ? MAP_0F38 : code[1] == 0x3a ? MAP_0F3A : MAP_0F;
        code += found.map == MAP_0F ? 1 : 2;
    }
    found.opcode = code[0];
    found.extension = code[1] >> 3 & 7;
    return found;
}

static size_t operand_bytes(const struct instruction *found) {
    return found->is_wide ? 8 : found->has_66 ? 2 : 4;
}

#define UNSURE ((size_t)-1)

static size_t plain_width(const struct instruction *found) {
    switch (found->opcode) {
    case 0x00 ... 0x31:
    case 0x80 ... 0x81:
    case 0x83:
    case 0x86 ... 0x89:
    case 0xa2 ... 0xa5:
    case 0xaa ... 0xab:
    case 0xc0 ... 0xc1:
    case 0xc6 ... 0xc7:
    case 0xd0 ... 0xd3:
    case 0xf6 ... 0xf7:
    case 0xfe:
        return found->opcode & 1 ? operand_bytes(found) : 1;
    case 0xff:
        return found->extension < 2 ? operand_bytes(found) : UNSURE;
    case 0xd9:
        return found->extension < 4 ? 4 : UNSURE;
    case 0xdb:
        return found->extension == 7 ? 10 : 4;
    case 0xdd:
        return found->extension == 6 ? 0 : found->extension < 4 ? 8 : 2;
    default:
        return UNSURE;
    }
}

static size_t width_after_0f(const struct instruction *found) {
    switch (found->opcode) {
    case 0x11:
    case 0x29:
    case 0x2b:
        return found->prefix == PREFIX_F3 ? 4 : found->prefix == PREFIX_F2 ? 8 : found->vector_bytes;
    case 0x13:
    case 0x17:
    case 0xd6:
        return 8;
    case 0x7e:
        return found->is_wide ? 8 : 4;
    case 0x7f:
    case 0xe7:
        return found->prefix ? found->vector_bytes : 8;
    case 0x90 ... 0x9f:
        return found->is_vector ? UNSURE : 1;
    case 0xb0:
    case 0xc0:
        return 1;
    case 0xa4 ... 0xa5:
    case 0xab ... 0xad:
    case 0xb1:
    case 0xb3:
    case 0xba ... 0xbb:
    case 0xc1:
    case 0xc3:
        return operand_bytes(found);
    case 0xae: /* stmxcsr, among the saves of whole states */
        return found->extension == 3 ? 4 : 0;
    case 0xc7:
        return found->extension != 1 ? 0 : found->is_wide ? 16 : 8;
    default:
        return UNSURE;
    }
}

static size_t width_after_0f3a(const struct instruction *found) {
    switch (found->opcode) {
    case 0x14:
        return 1;
    case 0x15:
        return 2;
    case 0x16:
    case 0x17:
        return found->is_wide && found->opcode == 0x16 ? 8 : 4;
    case 0x19:
    case 0x39:
        return 16;
    case 0x1b:
    case 0x3b:
        return 32;
    default:
        return UNSURE;
    }
}

static size_t width_of(const struct instruction *found) {
    switch (found->map) {
    case MAP_PLAIN:
        return plain_width(found);
    case MAP_0F:
        return width_after_0f(found);
    case MAP_0F38: /* scatters and tiles write in many places */
        return (found->opcode & 0xfc) == 0xa0 || found->opcode == 0x4b ? 0
               : found->opcode == 0xf1                                 ? operand_bytes(found)
                                                                       : UNSURE;
    case MAP_0F3A:
        return width_after_0f3a(found);
    }
    return UNSURE;
}

struct store store_in(const ucontext_t *frame) {
    struct instruction found = decode((const uint8_t *)frame->uc_mcontext.gregs[REG_RIP]);
    size_t width = width_of(&found);
    bool is_string = found.map == MAP_PLAIN && ((found.opcode | 1) == 0xa5 || (found.opcode | 1) == 0xab);
    struct store store = {smaller(width, WIDEST_STORE), width != UNSURE && !found.mask,
                          is_string && found.prefix == PREFIX_F3, is_string && found.opcode < 0xaa};
    /* libc ends its short copies with vmovdqu8 under a mask. */
    bool has_byte_lanes =
        found.mask && found.map == MAP_0F && found.opcode == 0x7f && found.prefix == PREFIX_F2 && !found.is_wide;
    const uint64_t *masks = has_byte_lanes ? component_in_frame(frame, MASKS_COMPONENT) : NULL;
    if (masks && masks[found.mask])
        store.width = smaller(store.width, 64 - __builtin_clzl(masks[found.mask]));
    return store;
}
