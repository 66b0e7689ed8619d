#include "log/log.h"

#include <sched.h>

#include <bailey/monitor.h>

#include "base/fatal.h"
#include "log/attach.h"

/* About as long as a held call takes when an idle processor must wake. */
#define SPINS 2000
#define YIELDS 4

static bool wait_briefly(uint64_t position) {
    if (LOG_WORD(LOG_CHECKED) >= position)
        return true;
    if (!LOG_WORD(LOG_VERIFIER))
        return false;
    uint64_t processor = (uint64_t)sched_getcpu() + 1;
    {
        HIDDEN_WRITING;
        LOG_WORD(LOG_WAITER) = processor;
        LOG_WORD(LOG_DOORBELL) = position;
    }
    bool shares_processor = LOG_WORD(LOG_VERIFIER) == processor;
    for (int turns = shares_processor ? YIELDS : SPINS; turns && LOG_WORD(LOG_CHECKED) < position; turns--) {
        if (shares_processor)
            harmless_call(SYS_sched_yield, 0, 0);
        else
            __builtin_ia32_pause();
    }
    return LOG_WORD(LOG_CHECKED) >= position;
}

static void wait_for_room(uint64_t position) {
    bool has_room = wait_briefly(position - (LOG_CELL_COUNT / 2)) && position - LOG_WORD(LOG_RECYCLED) < LOG_CELL_COUNT;
    if (!has_room && LOG_REQUEST(LOG_REQUEST_DRAIN, 0, 0, 0, 0) != 0)
        fatal("the event log is full, and the monitor cannot be reached: the system call madvise is blocked");
}

static bool is_free(uint64_t position) {
    return LOG_WORD(log_cell(position)) == position >> LOG_LAP_SHIFT && !LOG_WORD(log_cell(position) + WORD_BYTES);
}

KEEPS_REGISTERS uint64_t log_end(void) {
    for (uint64_t position = LOG_WORD(LOG_HEAD);;) {
        uint64_t recycled = LOG_WORD(LOG_RECYCLED);
        uint64_t checked = LOG_WORD(LOG_CHECKED);
        if (position < checked)
            position = checked;
        if (position - recycled >= LOG_CELL_COUNT) {
            wait_for_room(position);
            continue;
        }
        if (is_free(position))
            return position;
        if (LOG_WORD(log_cell(position)) == LOG_CELL_CLOSED)
            harmless_call(SYS_sched_yield, 0, 0);
        else
            position++;
    }
}

bool log_wait_until_judged(void) {
    uint64_t questions = __atomic_load_n(&hidden_state()->questions, __ATOMIC_ACQUIRE);
    if (questions == hidden_state()->answered_questions)
        return true;
    uint64_t end = log_end();
    /* Cells are filled in order, so a gap means that an event was erased. A held call will report it. */
    bool has_gap = !is_free(end + 1) && is_free(end);
    if (has_gap || !wait_briefly(end))
        return false;
    HIDDEN_WRITING;
    hidden_state()->answered_questions = questions;
    return true;
}

KEEPS_REGISTERS void log_append_with_keys(uint64_t header, uint64_t payload) {
    HIDDEN_WRITING;
    log_append(header, payload);
    log_note_question();
}

void log_tolerated(const struct violation *violation) {
    log_send(LOG_TOLERATED, violation->slot % USER_ADDRESS_LIMIT, violation->found);
}

/* The line goes in registers, which the monitor can read whatever the process has done to its privileges. */
void log_report(const char *line, size_t length) {
    for (size_t sent = 0; is_monitored() && sent <= length;) {
        uint64_t piece[5] = {0};
        for (size_t index = 0; index < 5 * WORD_BYTES && sent <= length; index++, sent++)
            ((unsigned char *)piece)[index] = sent < length ? (unsigned char)line[sent] : '\n';
        if (KERNEL_CALL(SYS_madvise, piece[0], piece[1], LOG_REPORT_ADVICE, piece[2], piece[3], piece[4]) != 0)
            return;
    }
}

EXPORT int bailey_is_monitored(void) {
    return is_monitored();
}

EXPORT void bailey_send(uint32_t channel, uint64_t value) {
    hidden_enter();
    log_send(LOG_MESSAGE, channel, value);
}
