#include "records/tags.h"

#include "base/modules.h"
#include "records/table.h"

#define TAG_BITS 7
#define TAG_MASK ((1 << TAG_BITS) - 1)
/* The top byte of a record that holds tags. No pointer has either, in any state. */
#define KIND_SHIFT 56
enum kind { OF_FUNCTIONS = 0x7a, OF_OTHERS };

struct change {
    enum kind kind;
    unsigned shift;
    uint8_t cleared, set;
};

static unsigned shift_for(uintptr_t address) {
    return TAG_BITS * (address % WORD_BYTES);
}

static uint8_t read_tag(uintptr_t address, enum kind kind) {
    uintptr_t record = record_offset(address);
    /* Most addresses have none, which is not worth an event. */
    uintptr_t tags = record && INDEX_AT(record) ? record_get(address) : 0;
    return tags >> KIND_SHIFT == kind ? (tags >> shift_for(address)) & TAG_MASK : 0;
}

/* Where code and constants share a word, the function's facts stay, since not all can be worked out again. */
static uintptr_t changed(uintptr_t tags, uintptr_t how) {
    const struct change *change = (const struct change *)how;
    if (tags >> KIND_SHIFT == OF_FUNCTIONS && change->kind == OF_OTHERS)
        return tags;
    if (tags >> KIND_SHIFT != change->kind)
        tags = (uintptr_t)change->kind << KIND_SHIFT;
    return (tags & ~((uintptr_t)change->cleared << change->shift)) | ((uintptr_t)change->set << change->shift);
}

static void write_tag(uintptr_t address, enum kind kind, uint8_t cleared, uint8_t set) {
    HIDDEN_WRITING;
    change_record(align_down(address, WORD_BYTES), changed,
                  (uintptr_t)&(struct change){kind, shift_for(address), cleared, set});
}

/* An instance's functions share the original's tags: the records of a sealed domain are closed to its callers. */
uint8_t tag_get(uintptr_t address) {
    return read_tag(address - shift_of_instance(address), OF_FUNCTIONS);
}

void tag_change(uintptr_t address, uint8_t cleared, uint8_t set) {
    write_tag(address - shift_of_instance(address), OF_FUNCTIONS, cleared, set);
}

bool has_tag(uintptr_t address, enum address_tag tag) {
    return read_tag(address, OF_OTHERS) == tag;
}

void tag_set(uintptr_t address, enum address_tag tag) {
    write_tag(address, OF_OTHERS, TAG_MASK, tag);
}
