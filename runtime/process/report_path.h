/* The name in report=FILE, and opening it safely. Only one thread at a time may be here. */
#pragma once

#include "base/base.h"

/* Only for start-up. Returns 0 or an errno. */
int report_path_set(const char *name);
/* Whether the name has %p, %u or %e. */
bool report_path_varies(void);

enum report_path {
    REPORT_PATH_NAMED,
    REPORT_PATH_OF_USER, /* the same with ".UID" added, for a user who may not write the named file */
};

/* The name as it stands for this process and user, or NULL if it is too long. It lasts until the next call here. */
const char *report_path(enum report_path which);
/* Creates the file if need be. Returns a descriptor that appends and does not block, or a negative errno. A file or
 * link that another user may have planted gives EACCES. */
int report_path_open(enum report_path which);
/* The one that appends cannot read: 9P would then repeat parts of the file, and a process that has dropped its
 * privileges could read others' reports. */
int report_path_open_to_read(enum report_path which);
/* Returns 0 if this user may create files in the folder, or an errno. */
int report_path_check_folder(void);
/* A FIFO by its own name, and not a link such as /dev/stderr, which leads to a pipe of the program's. */
bool report_path_is_fifo(void);
