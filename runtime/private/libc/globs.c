/* glob. libc fills a list of its own, whose paths are then added to the caller's, in the public heap. */
#include <glob.h>
#include <string.h>

#include "private/libc/serve.h"
#include "private/libc/start.h"

#define LIST_FLAGS (GLOB_APPEND | GLOB_DOOFFS)

typedef int error_handler(const char *path, int error);

/* libc's callback takes no context. */
static _Thread_local error_handler *current_handler INITIAL_EXEC;

static int report_error(const char *path, int error) {
    error_handler *handler = current_handler;
    struct visit visit = this_thread->visit;
    char *copy = public_copy(path);
    int stops = !copy || handler(copy, error);
    heap_release(copy);
    /* The handler may have called glob, or any other portal. */
    current_handler = handler;
    this_thread->visit = visit;
    return stops;
}

/* False if there is no room. The list is then still one that globfree takes. */
static bool append(glob_t *list, const glob_t *found) {
    size_t old_count = list->gl_offs + list->gl_pathc;
    if (list->gl_offs > BAILEY_REGION_BYTES || list->gl_pathc > BAILEY_REGION_BYTES)
        return false;
    char **paths = (char **)heap_allocate_zeroed(IS_PUBLIC, (old_count + found->gl_pathc + 1) * sizeof *paths);
    if (!paths)
        return false;
    if (list->gl_pathv)
        memcpy((void *)paths, readable((void *)list->gl_pathv, old_count * sizeof *paths), old_count * sizeof *paths);
    heap_release((void *)list->gl_pathv);
    list->gl_pathv = paths;
    for (size_t index = 0; index < found->gl_pathc; index++, list->gl_pathc++) {
        paths[old_count + index] = public_copy(found->gl_pathv[index]);
        if (!paths[old_count + index])
            return false;
    }
    return true;
}

int serve_glob(const char *pattern, int flags, error_handler *handler, glob_t *result) {
    if (flags & GLOB_ALTDIRFUNC)
        refuse("was given GLOB_ALTDIRFUNC, which only a BAILEY_TRUSTED function may use");
    if (handler)
        check_callback(this_thread->visit, handler, NEEDS_MORE_THAN(2) | BAILEY_HIDES_RAX);
    glob_t list = READ_ONCE(*result);
    if (!(flags & GLOB_DOOFFS))
        list.gl_offs = 0;
    if (!(flags & GLOB_APPEND)) {
        list.gl_pathc = 0;
        list.gl_pathv = NULL;
    }
    glob_t found = {0};
    follow_environment();
    current_handler = handler;
    int error = glob(pattern, flags & ~LIST_FLAGS, handler ? report_error : NULL, &found);
    if (!error)
        result->gl_flags = found.gl_flags | (flags & LIST_FLAGS);
    if ((found.gl_pathc || (flags & GLOB_DOOFFS)) && !append(&list, &found))
        error = GLOB_NOSPACE;
    globfree(&found);
    result->gl_offs = list.gl_offs;
    result->gl_pathc = list.gl_pathc;
    result->gl_pathv = list.gl_pathv;
    return error;
}

void serve_globfree(glob_t *result) {
    glob_t list = READ_ONCE(*result);
    if (!list.gl_pathv)
        return;
    for (size_t index = 0; index < list.gl_pathc; index++)
        heap_release(*(char **)readable((void *)(list.gl_pathv + list.gl_offs + index), sizeof(char *)));
    if (!heap_release((void *)list.gl_pathv))
        refuse("was given what glob did not return");
    result->gl_pathv = NULL;
}
