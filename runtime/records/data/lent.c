/* The list is in ordinary memory. Damage to it can only end a loan early, or prolong one that has been made. */
#include "records/data/lent.h"

#include "process/domains.h"
#include "process/hooks.h"

#define REMEMBERED 8

struct lent {
    struct objects objects;
    uintptr_t frame; /* 0 if the entry is free */
};

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    struct lent entries[REMEMBERED];
    uint8_t next;
    uint8_t taken_back; /* a bit for each entry that the last jump ended */
    bool switches_stacks;
} lent;

void note_lent(struct objects objects, uintptr_t frame) {
    if (!objects.start || !objects.size || is_in_domain())
        return;
    for (int tries = 0; tries < REMEMBERED && lent.entries[lent.next % REMEMBERED].frame; tries++)
        lent.next++;
    unsigned index = lent.next++ % REMEMBERED;
    lent.taken_back &= ~(1U << index);
    lent.entries[index] = (struct lent){objects, frame};
}

void note_returned(struct objects objects) {
    struct lent *latest = NULL;
    for (struct lent *entry = lent.entries; entry < lent.entries + REMEMBERED; entry++)
        if (entry->frame && entry->objects.start == objects.start && entry->objects.size == objects.size &&
            (!latest || entry->frame < latest->frame))
            latest = entry;
    if (latest && !is_in_domain())
        latest->frame = 0;
}

static bool take_back(struct data piece, void *unused) {
    (void)unused;
    if (data_state(piece.start) >= DATA_ENTRUSTED)
        data_take_back(piece);
    return false;
}

static bool entrust_again(struct data piece, void *unused) {
    (void)unused;
    if (data_state(piece.start) != DATA_NONE)
        data_entrust(piece);
    return false;
}

/* A jump to a lower address is a switch between fibers. The frames that the jump before it left are then alive. */
void data_follow_jump(uintptr_t from, uintptr_t to) {
    if (lent.switches_stacks || is_in_domain())
        return;
    lent.switches_stacks = to < from;
    unsigned earlier = lent.taken_back;
    lent.taken_back = 0;
    for (unsigned index = 0; index < REMEMBERED; index++) {
        struct lent *entry = &lent.entries[index];
        if (lent.switches_stacks && (earlier >> index & 1)) {
            any_piece(entry->objects, WITH_UNIONS, entrust_again, NULL);
        } else if (!lent.switches_stacks && entry->frame >= from && entry->frame < to) {
            any_piece(entry->objects, WITH_UNIONS, take_back, NULL);
            entry->frame = 0;
            lent.taken_back |= 1U << index;
        }
    }
}
