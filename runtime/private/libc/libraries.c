/* dlsym finds only what untrusted code may use: labelled functions, and variables that are in a region. */
#include <dlfcn.h>
#include <stdio.h>

#include "private/handles.h"
#include "private/libc/serve.h"

static _Thread_local const char *own_error INITIAL_EXEC;

/* The library is never unloaded, because trusted code may still hold its callbacks. */
void *serve_dlopen(const char *path, int flags) {
    own_error = NULL;
    void *library = dlopen(path, flags | RTLD_NODELETE);
    if (library)
        add_handle(LIBRARY_HANDLE, library);
    return library;
}

int serve_dlclose(void) {
    return 0;
}

static void *find_symbol(void *library, const char *prefix, const char *name, const char *suffix) {
    char *symbol = NULL;
    if (asprintf(&symbol, "%s%s%s", prefix, name, suffix) < 0)
        return NULL;
    void *found = dlsym(library, symbol);
    free(symbol);
    return found;
}

void *serve_dlsym(void *library, const char *name) {
    if (library != RTLD_DEFAULT && !has_handle(LIBRARY_HANDLE, library))
        refuse("was given RTLD_NEXT, or a handle that is not open");
    own_error = NULL;
    const struct bailey_private_variable *variable = find_symbol(library, "", name, ".bailey");
    if (variable) {
        if (!variable->address || (variable->flags & BAILEY_VARIABLE_THREAD_LOCAL))
            own_error = "under -fbailey-private, dlsym finds no variable that is thread-local or that no code uses";
        return own_error ? NULL : variable->address;
    }
    void *found = dlsym(library, name);
    if (!found || private_is_callable(found, 0))
        return found;
    found = find_symbol(RTLD_DEFAULT, "__bailey_public_", name, "");
    if (!found)
        own_error = "the symbol has no labels: its file was built without -fbailey-private";
    return found;
}

const char *serve_dlerror(void) {
    const char *error = dlerror();
    error = own_error ?: error;
    own_error = NULL;
    return error;
}
