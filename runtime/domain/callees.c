#include "domain/callees.h"

#include <dlfcn.h>

#include "base/functions.h"
#include "domain/family.h"
#include "domain/libraries.h"
#include "domain/rollback.h"
#include "domain/start.h"
#include "process/hooks.h"
#include "records/slots/entries.h"

static bool is_confined(uintptr_t callee) {
    for (size_t index = 0; index < __atomic_load_n(&domain_tables()->allowed_count, __ATOMIC_ACQUIRE); index++)
        if (domain_tables()->allowed[index] == callee)
            return true;
    if (stands_in_for_import(callee) || is_made_for_domains(callee))
        return true;
    struct module module;
    if (!module_containing(callee, &module))
        return false;
    const struct bailey_function_prefix *prefix = function_prefix(&module, callee);
    if (prefix)
        return prefix->flags & BAILEY_FUNCTION_GUARDED;
    uintptr_t target = behind_plt(&module, callee);
    return describes_exception(callee) || (target && target != callee && is_confined(target));
}

bool judge_callee(uintptr_t callee) {
    if (!is_confined(callee))
        return false;
    HIDDEN_WRITING;
    *callee_cache_entry(callee) = callee;
    return true;
}

static _Noreturn void refuse(uintptr_t callee, const char *site) {
    const char *problem =
        callee ? "call of code built without -fbailey-guard" : "null call, or assembly that writes memory";
    roll_back((struct fault){
        .cause = BAILEY_FAULT_CALL,
        .breach = {.kind = "domain", .problem = problem, .site = site, .instruction = callee, .address = callee}});
}

long refuse_callee(void *callee) {
    refuse((uintptr_t)callee, NULL);
}

EXPORT_COLD void __bailey_guard_call(uintptr_t callee, const char *site) {
    hidden_enter();
    if (has_domains() && __bailey_domain_arena && !may_be_called(callee) && is_in_domain())
        refuse(callee, site);
}

EXPORT int bailey_domain_allow_address(void (*function)(void)) {
    if (calling_domain() != NO_DOMAIN)
        return -EPERM;
    if (!is_loaded_code((uintptr_t)function))
        return -EINVAL;
    start_runtime();
    /* Only guard needs the list. */
    if (!summary()->guarded_accesses)
        return BAILEY_OK;
    HIDDEN_WRITING;
    int error = prepare_tables();
    if (error)
        return -error;
    uint64_t mask = lock_tables();
    size_t count = domain_tables()->allowed_count;
    bool is_new = !is_confined((uintptr_t)function);
    if (is_new && count < ALLOWED_LIMIT) {
        domain_tables()->allowed[count] = (uintptr_t)function;
        __atomic_store_n(&domain_tables()->allowed_count, count + 1, __ATOMIC_RELEASE);
    }
    unlock_tables(mask);
    return is_new && count == ALLOWED_LIMIT ? -ENOSPC : BAILEY_OK;
}

EXPORT int bailey_domain_allow(const char *function_name) {
    if (calling_domain() != NO_DOMAIN)
        return -EPERM;
    if (!function_name)
        return -EINVAL;
#ifdef BAILEY_STATIC
    return -ENOTSUP;
#else
    void *function = dlsym(RTLD_DEFAULT, function_name);
    return function ? bailey_domain_allow_address((void (*)(void))function) : -ENOENT;
#endif
}
