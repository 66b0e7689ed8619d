#include "process/loader.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

#include "base/kernel.h"
#include "process/hidden.h"

struct module_search {
    module_test *test;
    const void *context;
};

static int visit_module(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    const struct module_search *search = data;
    struct module module = {info->dlpi_addr, info->dlpi_name, info->dlpi_phdr, info->dlpi_phnum};
    return search->test(&module, search->context);
}

/* fork does not release the lock of dl_iterate_phdr. A child may take it only if no other thread could have had it. */
static volatile bool HIDDEN *may_take_loader_lock(void) {
    return &hidden_wiped()->is_original;
}

static _Thread_local bool child_may_take_lock __attribute__((tls_model("initial-exec")));

void loader_before_fork(void) {
    HIDDEN_WRITING;
    child_may_take_lock = __libc_single_threaded && *may_take_loader_lock();
}

void loader_in_child(void) {
    HIDDEN_WRITING;
    *may_take_loader_lock() = child_may_take_lock;
}

bool ask_loader(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data) {
    if (!*may_take_loader_lock())
        return false;
    /* The lock is in memory that a domain may not write, and must not be left held by a rollback. */
    require_stack();
    HIDDEN_WRITING;
    bool was_uninterruptible = set_uninterruptible(true);
    bool has_stopped = dl_iterate_phdr(visit, data) != 0;
    set_uninterruptible(was_uninterruptible);
    return has_stopped;
}

/* For the child of a fork. A thread of the parent may have unmapped a file, and not yet taken it off the list. */
static bool any_module_without_lock(module_test *test, const void *context) {
    struct module module = main_module();
    if (test(&module, context))
        return true;
    for (const struct link_map *file = _r_debug.r_map; file; file = file->l_next) {
        uintptr_t inside = (uintptr_t)file->l_ld;
        if (KERNEL_CALL(SYS_msync, align_down(inside, PAGE_BYTES), PAGE_BYTES, MS_ASYNC) == 0 &&
            module_containing(inside, &module) && !module_is_main(&module) && test(&module, context))
            return true;
    }
    return false;
}

bool any_module(module_test *test, const void *context) {
    if (any_own_instance(test, context))
        return true;
    return *may_take_loader_lock() ? ask_loader(visit_module, &(struct module_search){test, context})
                                   : any_module_without_lock(test, context);
}

static bool has_passing_unit(const struct module *module, const void *context) {
    const struct unit_search *search = context;
    return any_unit(module, search->test, search->context);
}

bool any_loaded_unit(unit_test *test, const void *context) {
    return any_module(has_passing_unit, &(struct unit_search){test, context});
}

#ifdef BAILEY_STATIC
void find_libc(void) {}

bool is_in_libc(uintptr_t function) {
    struct module program = main_module();
    return is_system_address(&program, function);
}

bool interposers_are_in_effect(void) {
    return true;
}
#else
RO_AFTER_START static uintptr_t libc_start, libc_end;
RO_AFTER_START static bool runtime_is_first;

static bool stop_at_runtime_or_libc(const struct module *module, const void *context) {
    bool *is_runtime = (bool *)context;
    *is_runtime = module_contains(module, (uintptr_t)stop_at_runtime_or_libc);
    return *is_runtime || module_contains(module, (uintptr_t)gnu_get_libc_version());
}

/* Symbols are searched for in the order that modules were loaded. */
static bool runtime_precedes_libc(void) {
    bool is_runtime = false;
    any_module(stop_at_runtime_or_libc, &is_runtime);
    return is_runtime;
}

void find_libc(void) {
    runtime_is_first = runtime_precedes_libc();
    struct dl_find_object libc;
    if (_dl_find_object((void *)gnu_get_libc_version(), &libc) == 0) {
        libc_start = (uintptr_t)libc.dlfo_map_start;
        libc_end = (uintptr_t)libc.dlfo_map_end;
    }
}

bool is_in_libc(uintptr_t function) {
    return function >= libc_start && function < libc_end;
}

bool interposers_are_in_effect(void) {
    return libc_end ? runtime_is_first : runtime_precedes_libc();
}
#endif
