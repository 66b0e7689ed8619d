#include "records/logged_data.h"

void log_data(uint64_t kind, struct data data, const uint8_t *contents, uint8_t *logged) {
    for (size_t done = 0, step = 0; done < data.size; done += step) {
        step = smaller(data.size - done, WORD_BYTES);
        uint64_t header = data_header(kind, (struct data){data.start + done, step, data.bits});
        uintptr_t part = 0;
        /* Read afresh each time, so that of two holders who take data back, the later logs the newer value. */
        FOR_EACH_ATTEMPT(position) {
            part = load_part(contents + done, step);
            if (log_append_at(position, header, part)) {
                log_note_question(position);
                break;
            }
        }
        if (logged)
            store_part(logged + done, part, step);
    }
}

void log_data_forget(uintptr_t start, size_t size) {
    for (size_t step = 0; size; start += step, size -= step) {
        step = smaller(size, LOG_LONGEST_FORGET);
        if (data_has_state(start, step))
            log_append(log_header(LOG_DATA_FORGET, start, WORD_BYTES), step);
    }
}

void log_data_source(uintptr_t start, size_t size, const uint8_t *values, const uint8_t *states) {
    for (size_t done = 0; done < size;) {
        size_t run = 0;
        while (done + run < size && states[done + run] != DATA_NONE)
            run++;
        log_data(LOG_DATA_CHECK_SOURCE, (struct data){start + done, run, ALL_BITS}, values + done, NULL);
        done += run + 1;
    }
}
