// Checked data is shared between files, with a library, with a plugin and with code built without Bailey.
// RUN: %same-as-plain --library=LIBRARY --plugin=PLUGIN --foreign-library=FOREIGN
// RUN: %same-as-plain --library=LIBRARY --plugin=PLUGIN --foreign-library=FOREIGN -fno-pic -no-pie -w
// RUN: %same-as-plain --object=LIBRARY --plugin=PLUGIN --foreign-object=FOREIGN \
// RUN:   -ffunction-sections -fdata-sections -Wl,--gc-sections
#include "../Inputs/legal.h"

#include <dlfcn.h>

extern BAILEY_CHECKED int library_level;
extern struct session library_session;
extern _Thread_local BAILEY_CHECKED int library_per_thread;
extern BAILEY_CHECKED int overridden;
long library_step(void);
struct session library_copy(struct session session);

void foreign_set(int *number);
void foreign_fill(struct session *session);
struct session foreign_make(int level);
long foreign_call(long (*callback)(struct session));

#if defined LIBRARY

BAILEY_CHECKED int library_level = 1;
struct session library_session = {"a", 2, 0, 3};
_Thread_local BAILEY_CHECKED int library_per_thread = 4;
__attribute__((weak)) BAILEY_CHECKED int overridden = 5;

__attribute__((constructor)) static void start(void) {
    library_session.quota += library_level;
}

long library_step(void) {
    return library_level++ + library_session.level++ + library_per_thread++ + overridden++;
}

struct session library_copy(struct session session) {
    session.level++;
    return session;
}

#elif defined PLUGIN

static BAILEY_CHECKED int calls = 10, zeroed;
static _Thread_local BAILEY_CHECKED int calls_in_thread = 20;

int plugin_step(void) {
    return calls++ + zeroed++ + calls_in_thread++;
}

#elif defined FOREIGN

void foreign_set(int *number) {
    *number = 30;
}

void foreign_fill(struct session *session) {
    session->level = 31;
}

struct session foreign_make(int level) {
    return (struct session){"a", level, 0, 32};
}

long foreign_call(long (*callback)(struct session)) {
    return callback(foreign_make(33));
}

#else

BAILEY_CHECKED int overridden = 6;

static long by_value(struct session session) {
    return read_session(&session);
}

int main(void) {
    for (int round = 0; round < 2; round++) {
        SHOW(library_level++ + read_session(&library_session) + library_per_thread++ + overridden++);
        SHOW(library_step());
        library_session = library_copy(library_session);

        // The second copy is likely to be loaded where the first one was.
        void *plugin = dlopen("./libplugin.so", RTLD_NOW);
        REQUIRE(plugin);
        int (*step)(void) = (int (*)(void))dlsym(plugin, "plugin_step");
        SHOW(step());
        SHOW(step());
        REQUIRE(dlclose(plugin) == 0);
    }

    struct session session = foreign_make(7);
    SHOW(read_session(&session) + foreign_call(by_value));
    foreign_set(&session.level);
    SHOW(read_session(&session));
    foreign_fill(&session);
    bailey_data_define(&session, sizeof session);
    SHOW(read_session(&session));
}

#endif
