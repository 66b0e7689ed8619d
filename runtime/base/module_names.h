/* What identifies a loaded file to someone who reads a report later. */
#pragma once

#include "base/modules.h"
#include "base/text.h"

/* Asks /proc now for the program's path, which may not be possible after chroot. Only for start-up. */
void remember_executable(void);

/* The path, made absolute if /proc allows, and not escaped. It lasts until the next call, so only one thread at a time
 * may be here. */
const char *module_path(const struct module *module);
/* The last part of the path, or of the name that the program was started by. It makes no system call. */
const char *module_file_name(const struct module *module);

/* Adds the build ID in hexadecimal, or nothing if the file has none. */
void add_build_id(struct text *text, const struct module *module);
#define BUILD_ID_LIMIT 64
