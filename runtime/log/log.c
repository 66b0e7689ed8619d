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

/* Padding and a long event. */
static bool has_room(uint64_t position) {
    return position + 3 <= LOG_WORD(LOG_RECYCLED) + LOG_CELL_COUNT;
}

static void wait_for_room(uint64_t position) {
    if (!(wait_briefly(position - (LOG_CELL_COUNT / 2)) && has_room(position)) &&
        LOG_REQUEST(LOG_REQUEST_DRAIN, 0, 0, 0, 0) != 0)
        fatal("the event log is full, and the monitor cannot be reached: the system call madvise is blocked");
}

static bool is_free(uint64_t position) {
    return LOG_WORD(log_cell(position)) == position >> LOG_LAP_SHIFT;
}

/* The monitor announces what it has checked before it frees those cells. So a header that has just been freed, which
 * hides how long its event was, is followed by a jump ahead. */
KEEPS_REGISTERS uint64_t log_end(void) {
    for (uint64_t position = LOG_WORD(LOG_HEAD);;) {
        position = larger(position, LOG_WORD(LOG_CHECKED));
        if (!has_room(position)) {
            wait_for_room(position);
            continue;
        }
        uint64_t cell = LOG_WORD(log_cell(position));
        if (cell == LOG_CELL_CLOSED)
            harmless_call(SYS_sched_yield, 0, 0);
        else if (cell != position >> LOG_LAP_SHIFT)
            position += !(cell & LOG_SHORT) && cell >> LOG_KIND_SHIFT ? 2 : 1;
        else if (position % 2 || is_free(position + 1))
            return position;
        /* Only damage fills the second cell of a pair before the first. A held call will report it. */
        else if (is_free(position))
            position += 2;
    }
}

bool log_wait_until_judged(void) {
    uint64_t question = __atomic_load_n(&hidden_state()->last_question, __ATOMIC_ACQUIRE);
    if (question == hidden_state()->last_answer)
        return true;
    if (!wait_briefly(question))
        return false;
    HIDDEN_WRITING;
    hidden_state()->last_answer = question;
    return true;
}

KEEPS_REGISTERS void log_append_with_keys(uint64_t header, uint64_t payload) {
    HIDDEN_WRITING;
    log_note_question(log_append(header, payload));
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
