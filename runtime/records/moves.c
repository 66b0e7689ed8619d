/* Copies and swaps the records of ranges. Usually that is a copy of the indices, a stretch at a time. Anything else
 * goes record by record: packed slots, a change of alignment, wide records, return addresses, and all under a monitor.
 */
#include <emmintrin.h>

#include "records/ranges.h"

#define PIECE_BYTES 128
#define BLOCKS_PER_STRETCH (STRETCH_BYTES / RECORD_SCALE / sizeof(record_block))

/* The records of at most PIECE_BYTES of memory, in the order of their slots. */
struct piece {
    size_t count;
    struct moving_record {
        uintptr_t value;
        uint8_t offset; /* of its slot in the piece */
        bool is_wide;
    } records[(PIECE_BYTES / WORD_BYTES) + 1];
};

static uintptr_t live_return(uintptr_t word, uintptr_t start, size_t size, uintptr_t contents) {
    bool is_readable = word - start < size && (contents == start || word + WORD_BYTES <= start + size);
    uintptr_t address = is_readable && may_hold_stack(word) ? return_get(word) : 0;
    /* The second reading is for the monitor. */
    return address && address == load_word(contents + (word - start)) ? return_for(word, NULL) : 0;
}

static void read_piece(struct piece *piece, uintptr_t start, size_t size, uintptr_t contents) {
    piece->count = 0;
    for (uintptr_t word = align_down(start, WORD_BYTES); word < start + size; word += WORD_BYTES) {
        uintptr_t address = live_return(word, start, size, contents);
        uintptr_t record = record_offset(word);
        uint16_t index = address ? INDEX_WIDE : record ? INDEX_AT(record) : 0;
        size_t offset = word + misalignment_of(index) - start;
        if (!index || offset >= size)
            continue;
        uintptr_t value = address ? record_in_state(address, RECORD_RETURN) : record_get(word);
        if (value)
            piece->records[piece->count++] = (struct moving_record){value, offset, index >= INDEX_WIDE};
    }
}

/* A return address that lands in a stack goes where the function's own check will look for it. */
static bool put_in_stack(uintptr_t word, const struct moving_record *moving) {
    bool is_return = moving && record_state(moving->value) == RECORD_RETURN;
    if (!may_hold_stack(word) || (!is_return && !return_get(word)))
        return false;
    put_return(word, is_return ? moving->value % USER_ADDRESS_LIMIT : 0);
    return is_return;
}

/* Nothing is cleared before it is replaced, since other threads may be reading the destination. */
static void write_piece(const struct piece *piece, uintptr_t start, size_t size) {
    const struct moving_record *next = piece->records;
    for (uintptr_t word = align_down(start, WORD_BYTES); word < start + size; word += WORD_BYTES) {
        const struct moving_record *moving = NULL;
        /* Of two that land in one word, one is old, and lies partly under the other. */
        for (; next < piece->records + piece->count && start + next->offset < word + WORD_BYTES; next++)
            if (!moving || (moving->offset + start) % WORD_BYTES == 0 || next->value != BAILEY_RECORD_NULL)
                moving = next;
        uintptr_t slot = moving ? start + moving->offset : word;
        if (slot == word && word >= start && put_in_stack(word, moving))
            moving = NULL;
        uintptr_t from = larger(word, start);
        if (moving)
            put_record(slot, moving->value, moving->is_wide ? ENTRY_WIDE : ENTRY_USUAL);
        else
            forget_slots(from, smaller(word + WORD_BYTES, start + size) - from);
    }
}

/* A copy that shifts its bytes within words is mostly of plain data, so old records are not taken along. */
static void drop_dead_records(struct piece *piece, uintptr_t contents, size_t readable) {
    size_t kept = 0;
    for (const struct moving_record *each = piece->records; each < piece->records + piece->count; each++)
        if (record_is_live(each->value, contents + each->offset, readable - each->offset))
            piece->records[kept++] = *each;
    piece->count = kept;
}

/* Pieces end where the destination's words do, so that no record is replaced before it has been read. */
static size_t next_step(uintptr_t destination, size_t done, size_t size, bool backwards, size_t limit) {
    size_t room =
        backwards ? ((destination + size - done - 1) % limit) + 1 : bytes_to_boundary(destination + done, limit);
    return smaller(size - done, room);
}

/* If any bytes are `readable`, only live records move. */
static __attribute__((noinline)) void move_one_by_one(uintptr_t destination, uintptr_t source, size_t size,
                                                      uintptr_t contents, size_t readable) {
    bool backwards = destination - source < size;
    for (size_t done = 0, step = 0; done < size; done += step) {
        step = next_step(destination, done, size, backwards, PIECE_BYTES);
        size_t offset = backwards ? size - done - step : done;
        struct piece piece;
        read_piece(&piece, source + offset, step, contents + offset);
        if (readable)
            drop_dead_records(&piece, contents + offset, readable - offset);
        write_piece(&piece, destination + offset, step);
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
    do {
#pragma unroll
        for (size_t index = 0; index < count; index++)
            BLOCK_AT(to + places[index]) = blocks[index];
    } while (!block_is_empty(any) && !was_marked(to));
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

void records_follow(uintptr_t destination, uintptr_t source, size_t size, uintptr_t contents) {
    size = smaller(range_end(destination, size) - destination, range_end(source, size) - source);
    RECORDS_CHANGING(destination, size);
    bool backwards = destination - source < size;
    bool has_returns = returns_live(source, size, contents);
    bool is_shifted = (destination - source) % WORD_BYTES && size > SMALL_PIECE;
    bool by_index = !((destination - source) % WORD_BYTES) && !is_monitored();
    for (size_t done = 0, step = 0; done < size; done += step) {
        if (!backwards && !has_returns && !starts_marked(source + done) &&
            (step = unmarked_bytes(destination + done, source + done, size - done)))
            continue;
        step = next_step(destination, done, size, backwards, STRETCH_BYTES);
        size_t offset = backwards ? size - done - step : done;
        uintptr_t to = destination + offset;
        uintptr_t from = source + offset;
        if (UNLIKELY(data_in_use()))
            data_copy(to, from, step, (const uint8_t *)contents + offset);
        bool is_stack = UNLIKELY(has_returns) && returns_live(from, step, contents + offset);
        if (LIKELY(by_index && !((to | step) % WORD_BYTES) && !is_stack && move_indices(to, from, step)))
            continue;
        if (is_stack || records_present(from, step))
            move_one_by_one(to, from, step, contents + offset, is_shifted ? size - offset : 0);
        else if (records_present(to, step))
            forget_slots(to, step);
    }
}

void records_swap(uintptr_t first, uintptr_t second, size_t size) {
    if (domain_forbids(second, size, BAILEY_GUARD_WRITE))
        return;
    RECORDS_CHANGING(first, size);
    if (UNLIKELY(data_in_use()))
        data_swap(first, second, size);
    /* Reading runs a piece ahead, since a record may land in a word where the next piece has one. */
    struct piece pieces[2][2];
    for (size_t done = 0, turn = 0; done < size + PIECE_BYTES; done += PIECE_BYTES, turn ^= 1) {
        if (done < size) {
            read_piece(&pieces[turn][0], first + done, smaller(size - done, PIECE_BYTES), first + done);
            read_piece(&pieces[turn][1], second + done, smaller(size - done, PIECE_BYTES), second + done);
        }
        const struct piece *earlier = pieces[turn ^ 1];
        size_t offset = done - PIECE_BYTES;
        if (done && (earlier[0].count || earlier[1].count)) {
            write_piece(&earlier[1], first + offset, smaller(size - offset, PIECE_BYTES));
            write_piece(&earlier[0], second + offset, smaller(size - offset, PIECE_BYTES));
        }
    }
}
