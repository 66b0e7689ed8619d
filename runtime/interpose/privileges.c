/* After these calls the name of the report file may no longer lead to it, so it is opened just before them. */
#include <unistd.h>

#include "interpose/libc.h"
#include "process/domains.h"
#include "process/report_file.h"

static bool hold_for_user(uid_t effective) {
    hidden_enter();
    return !is_in_domain() && report_file_hold_for_user(effective);
}

static int finish(bool is_newly_held, int result) {
    if (is_newly_held && result != 0)
        report_file_release();
    return result;
}

INTERPOSER(int, chroot, const char *path) {
    hidden_enter();
    bool is_newly_held = !is_in_domain() && report_file_hold_for_root();
    return finish(is_newly_held, NEXT(chroot)(path));
}

INTERPOSER(int, setuid, uid_t user) {
    bool is_newly_held = hold_for_user(user);
    return finish(is_newly_held, NEXT(setuid)(user));
}

INTERPOSER(int, seteuid, uid_t effective) {
    bool is_newly_held = hold_for_user(effective);
    return finish(is_newly_held, NEXT(seteuid)(effective));
}

INTERPOSER(int, setreuid, uid_t real, uid_t effective) {
    bool is_newly_held = hold_for_user(effective);
    return finish(is_newly_held, NEXT(setreuid)(real, effective));
}

INTERPOSER(int, setresuid, uid_t real, uid_t effective, uid_t saved) {
    bool is_newly_held = hold_for_user(effective);
    return finish(is_newly_held, NEXT(setresuid)(real, effective, saved));
}
