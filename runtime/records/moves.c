/* Copies and swaps the records of ranges. Usually that is a copy of the indices, a stretch at a time. The rest goes
 * record by record: packed slots, a change of alignment, wide records, return addresses, and all under a monitor. */
#include <emmintrin.h>
#include <sys/single_threaded.h>

#include "records/ranges.h"

#define PIECE_BYTES 128
#define BLOCKS_PER_STRETCH (STRETCH_BYTES / RECORD_SCALE / sizeof(record_block))

/* A copy this small may be a step of a loop that has moved the rest of a slot, so its records never count as dead. */
#define SMALL_PIECE (2 * WORD_BYTES)

/* One side of a whole copy. */
struct source {
    uintptr_t start;
    size_t size;
    uintptr_t contents;
    bool may_be_stack; /* then the contents are where they were */
};

/* The records of at most PIECE_BYTES of it, in the order of their slots. */
struct piece {
    size_t count;
    struct moving_record {
        uintptr_t value;
        uint32_t offset; /* of its slot in the piece */
        bool is_wide;
    } records[(PIECE_BYTES / WORD_BYTES) + 1];
    const struct source *source;
    size_t offset, size;
};

static uintptr_t live_return(uintptr_t word) {
    uintptr_t address = may_hold_stack(word) ? return_get(word) : 0;
    /* The second reading is for the monitor. */
    return address && address == load_word(word) ? return_for(word, NULL) : 0;
}

static void read_piece(struct piece *piece, const struct source *source, size_t offset, size_t size) {
    uintptr_t start = source->start + offset;
    piece->count = 0;
    piece->source = source;
    piece->offset = offset;
    piece->size = size;
    for (uintptr_t word = align_down(start, WORD_BYTES); word < start + size; word += WORD_BYTES) {
        uintptr_t address = source->may_be_stack && word >= start ? live_return(word) : 0;
        uintptr_t end = smaller(word + WORD_BYTES, start + size);
        uintptr_t slot = address ? word : next_recorded_slot(larger(word, start), end);
        if (slot == end)
            continue;
        uintptr_t value = address ? record_in_state(address, RECORD_RETURN) : record_get(word);
        if (value)
            piece->records[piece->count++] =
                (struct moving_record){value, slot - start, address || INDEX_AT(record_offset(word)) >= INDEX_WIDE};
    }
}

static uintptr_t contents_of(const struct piece *piece, const struct moving_record *moving) {
    return piece->source->contents + piece->offset + moving->offset;
}

static size_t readable_at(const struct piece *piece, const struct moving_record *moving) {
    return piece->source->size - piece->offset - moving->offset;
}

static bool looks_live(const struct piece *piece, const struct moving_record *moving) {
    return record_is_live(moving->value, contents_of(piece, moving), readable_at(piece, moving));
}

/* A copy that shifts its bytes within words is mostly of plain data, through which old records would spread. One stays
 * if its slot could hold any pointer at all, since that may be an overwrite. */
static void drop_dead_records(struct piece *piece) {
    size_t kept = 0;
    for (const struct moving_record *each = piece->records; each < piece->records + piece->count; each++)
        if (readable_at(piece, each) < WORD_BYTES || looks_live(piece, each) ||
            load_word(contents_of(piece, each)) - PAGE_BYTES < USER_ADDRESS_LIMIT)
            piece->records[kept++] = *each;
    piece->count = kept;
}

/* A return address that lands in a stack also goes where the function's own check will look for it. */
static void put_in_stack(uintptr_t word, const struct moving_record *moving) {
    bool is_return = moving && record_state(moving->value) == RECORD_RETURN;
    if (may_hold_stack(word) && (is_return || return_get(word)))
        put_return(word, is_return ? moving->value % USER_ADDRESS_LIMIT : 0);
}

/* A word at either end of the destination may have the record of a packed slot that starts outside it. Either that or
 * the one that arrives is old. If the memory fits both, the word is relaxed. True if the arrival may be stored. */
static bool settle_shared_word(uintptr_t word, uintptr_t destination, const struct piece *piece,
                               const struct moving_record *moving) {
    uintptr_t record = record_offset(word);
    uint16_t index = record ? INDEX_AT(record) : 0;
    uintptr_t other = word + misalignment_of(index);
    if (!index || other - destination < piece->source->size)
        return true;
    if (!looks_live(piece, moving))
        return false;
    if (!record_is_live(record_get(word), other, (other < destination ? destination : word + WORD_BYTES) - other))
        return true;
    put_record(other, BAILEY_RECORD_RELAXED, ENTRY_USUAL);
    return false;
}

/* Nothing is cleared before it is replaced, since other threads may be reading the destination. */
static void write_piece(const struct piece *piece, uintptr_t destination) {
    uintptr_t start = destination + piece->offset;
    uintptr_t end = start + piece->size;
    const struct moving_record *next = piece->records;
    for (uintptr_t word = align_down(start, WORD_BYTES); word < end; word += WORD_BYTES) {
        const struct moving_record *moving = NULL;
        /* Of two that land in one word, one is old, and lies partly under the other. */
        for (; next < piece->records + piece->count && start + next->offset < word + WORD_BYTES; next++)
            if (!moving || !looks_live(piece, moving))
                moving = next;
        if (word >= start && (!moving || start + moving->offset == word))
            put_in_stack(word, moving);
        if (!moving)
            forget_slots(larger(word, start), smaller(word + WORD_BYTES, end) - larger(word, start));
        else if (settle_shared_word(word, destination, piece, moving))
            put_record(start + moving->offset, moving->value, moving->is_wide ? ENTRY_WIDE : ENTRY_USUAL);
    }
}

/* Pieces end where the destination's words do, so that no record is replaced before it has been read. */
static size_t next_step(uintptr_t destination, size_t done, size_t size, bool backwards, size_t limit) {
    size_t room =
        backwards ? ((destination + size - done - 1) % limit) + 1 : bytes_to_boundary(destination + done, limit);
    return smaller(size - done, room);
}

static __attribute__((noinline)) void move_one_by_one(uintptr_t destination, const struct source *source, size_t offset,
                                                      size_t size) {
    bool backwards = destination - source->start < source->size;
    for (size_t done = 0, step = 0; done < size; done += step) {
        step = next_step(destination + offset, done, size, backwards, PIECE_BYTES);
        struct piece piece;
        read_piece(&piece, source, offset + (backwards ? size - done - step : done), step);
        if ((destination - source->start) % WORD_BYTES && source->size > SMALL_PIECE)
            drop_dead_records(&piece);
        write_piece(&piece, destination);
    }
}

/* The two top bits of an index are set if it is misaligned, wide or in flight. */
static inline record_block unusual_in(record_block block) {
    return block & (block << 1);
}

static inline bool any_is_unusual(record_block unusual) {
    const int top_of_each_index = 0xaaaa;
    return _mm_movemask_epi8((__m128i)unusual) & top_of_each_index;
}

/* Where the destination's chunk has no table, only records are a reason to add one. */
static inline uintptr_t destination_for(uintptr_t destination, bool has_records) {
    uintptr_t record = record_offset_quickly(destination);
    if (LIKELY(record))
        return has_records || *mark_of(record) ? record : 0;
    return has_records ? writable_record(destination) : record_offset(destination);
}

/* The blocks stay in registers, so the source and the destination may overlap. False if nothing was done. */
static inline __attribute__((always_inline)) bool move_blocks(uintptr_t destination, uintptr_t from, size_t bytes,
                                                              size_t count) {
    record_block blocks[BLOCKS_PER_STRETCH];
    size_t places[BLOCKS_PER_STRETCH];
    record_block any = {0};
    record_block unusual = {0};
#pragma unroll
    for (size_t index = 0; index < count; index++) {
        /* The two halves overlap in the middle, unless the blocks fill the range. */
        places[index] = index < count / 2 ? index * sizeof any : bytes - ((count - index) * sizeof any);
        blocks[index] = BLOCK_AT(from + places[index]);
        any |= blocks[index];
        unusual |= unusual_in(blocks[index]);
    }
    if (UNLIKELY(any_is_unusual(unusual)))
        return false;
    uintptr_t to = destination_for(destination, !block_is_empty(any));
    if (!to)
        return true;
    for (bool is_kept = false; !is_kept;) {
#pragma unroll
        for (size_t index = 0; index < count; index++)
            BLOCK_AT(to + places[index]) = blocks[index];
        is_kept = block_is_empty(any) || was_marked(to);
        if (__libc_single_threaded)
            continue;
        record_block lost = {0};
#pragma unroll
        for (size_t index = 0; index < count; index++)
            lost |= blocks[index] & ~BLOCK_AT(to + places[index]);
        is_kept &= block_is_empty(lost);
    }
    return true;
}

static bool move_few(uintptr_t destination, uintptr_t from, size_t count) {
    uint16_t indices[sizeof(record_block) / RECORD_BYTES];
    uint16_t highest = 0;
    for (size_t index = 0; index < count; index++)
        highest = larger(highest, indices[index] = INDEX_AT(from + (index * RECORD_BYTES)));
    if (highest >= INDEX_MISALIGNED)
        return false;
    uintptr_t to = destination_for(destination, highest);
    for (size_t index = 0; to && index < count; index++)
        put_index(to + (index * RECORD_BYTES), indices[index]);
    return true;
}

/* The destination is whole words within a stretch, and the source is aligned too. */
static inline __attribute__((always_inline)) bool move_indices(uintptr_t destination, uintptr_t source, size_t size) {
    uintptr_t from = record_offset_quickly(source);
    if (UNLIKELY(!from || bytes_to_boundary(source, CHUNK_BYTES) < size))
        return false;
    size_t bytes = size / RECORD_SCALE;
    if (bytes >= 4 * sizeof(record_block))
        return move_blocks(destination, from, bytes, 8);
    if (bytes >= 2 * sizeof(record_block))
        return move_blocks(destination, from, bytes, 4);
    return bytes >= sizeof(record_block) ? move_blocks(destination, from, bytes, 2)
                                         : move_few(destination, from, bytes / RECORD_BYTES);
}

/* How many bytes at the start have no mark on either side. */
static size_t unmarked_bytes(uintptr_t destination, uintptr_t source, size_t size) {
    /* Short looks, since the other side may be marked much sooner. */
    size = records_next_marked(source, source + smaller(size, CHUNK_BYTES / 64)) - source;
    return records_next_marked(destination, destination + size) - destination;
}

static inline bool starts_marked(uintptr_t address) {
    uintptr_t record = record_offset_quickly(address);
    return record && *mark_of(record);
}

static void move_range(uintptr_t destination, struct source whole) {
    uintptr_t source = whole.start;
    size_t size = whole.size =
        smaller(range_end(destination, whole.size) - destination, range_end(source, whole.size) - source);
    RECORDS_CHANGING(destination, size);
    bool backwards = destination - source < size;
    bool by_index = !((destination - source) % WORD_BYTES) && !is_monitored();
    for (size_t done = 0, step = 0; done < size; done += step) {
        if (!backwards && !whole.may_be_stack && !starts_marked(source + done)) {
            step = unmarked_bytes(destination + done, source + done, size - done);
            if (step)
                continue;
        }
        step = next_step(destination, done, size, backwards, STRETCH_BYTES);
        size_t offset = backwards ? size - done - step : done;
        uintptr_t to = destination + offset;
        uintptr_t from = source + offset;
        if (UNLIKELY(data_in_use()))
            data_copy(to, from, step, (const uint8_t *)whole.contents + offset);
        bool is_stack = UNLIKELY(whole.may_be_stack) && returns_live(from, step);
        if (LIKELY(by_index && !((to | step) % WORD_BYTES) && !is_stack && move_indices(to, from, step)))
            continue;
        if (is_stack || records_present(from, step))
            move_one_by_one(destination, &whole, offset, step);
        else if (records_present(to, step))
            forget_slots(to, step);
    }
}

void records_follow(uintptr_t destination, uintptr_t source, size_t size, uintptr_t contents) {
    move_range(destination, (struct source){source, size, contents, false});
}

void records_carry(uintptr_t destination, uintptr_t source, size_t size) {
    bool is_stack = returns_live(source, size);
    if (is_stack || records_live(source, size))
        move_range(destination, (struct source){source, size, source, is_stack});
}

void records_carry_piece(uintptr_t destination, uintptr_t source, size_t size) {
    bool is_stack = returns_live(source, size);
    if (is_stack || (size > SMALL_PIECE ? records_live(source, size) : records_present(source, size)))
        move_range(destination, (struct source){source, size, source, is_stack});
}

void records_swap(uintptr_t first, uintptr_t second, size_t size) {
    if (domain_forbids(second, size, BAILEY_GUARD_WRITE))
        return;
    RECORDS_CHANGING(first, size);
    if (UNLIKELY(data_in_use()))
        data_swap(first, second, size);
    const struct source sides[2] = {{first, size, first, true}, {second, size, second, true}};
    /* Reading runs a piece ahead, since a record may land in a word where the next piece has one. */
    struct piece pieces[2][2];
    for (size_t done = 0, turn = 0; done < size + PIECE_BYTES; done += PIECE_BYTES, turn ^= 1) {
        for (size_t side = 0; done < size && side < 2; side++)
            read_piece(&pieces[turn][side], &sides[side], done, smaller(size - done, PIECE_BYTES));
        const struct piece *earlier = pieces[turn ^ 1];
        if (done && (earlier[0].count || earlier[1].count)) {
            write_piece(&earlier[1], first);
            write_piece(&earlier[0], second);
        }
    }
}
