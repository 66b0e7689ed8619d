/* bailey_domain_symbol: maps a library and those that it needs into a domain. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>

#include "domain/calls.h"
#include "domain/family.h"
#include "domain/keys.h"
#include "domain/libraries.h"
#include "domain/memory.h"
#include "domain/rights.h"
#include "domain/start.h"

#ifdef BAILEY_STATIC
EXPORT void *bailey_domain_symbol(bailey_domain *domain, const char *library, const char *symbol) {
    (void)domain;
    (void)library;
    (void)symbol;
    errno = ENOTSUP;
    return NULL;
}
#else

#define FOR_EACH_SEGMENT(module, each)                                                                                 \
    for (const Elf64_Phdr *(each) = (module)->headers; (each) < (module)->headers + (module)->header_count; (each)++)  \
        if ((each)->p_type == PT_LOAD)

/* The libraries that led to one, so that a circle of them ends. */
struct chain {
    const struct link_map *file;
    const struct chain *needer;
};

/* The process has one of each of these: libc's parts, the unwinder and the runtime. */
static bool is_shared_by_all(const struct module *original) {
    static const char *const names[] = {"libc.so.",       "libm.so.",     "libmvec.so.", "libdl.so.",
                                        "libpthread.so.", "librt.so.",    "libutil.so.", "libresolv.so.",
                                        "ld-linux",       "libgcc_s.so.", "libbailey"};
    uintptr_t name = dynamic_value(original, DT_SONAME);
    for (size_t index = 0; name && index < sizeof names / sizeof *names; index++)
        if (strncmp((const char *)dynamic_table(original, DT_STRTAB) + name, names[index], strlen(names[index])) == 0)
            return true;
    return module_is_main(original);
}

/* Offsets from the file's address 0, all at the starts of pages. */
struct plan {
    uintptr_t first, first_writable, data, end_of_contents, end;
    size_t alignment;
};

static struct plan plan_for(const struct module *original) {
    struct plan plan = {.first = UINTPTR_MAX, .alignment = PAGE_BYTES};
    FOR_EACH_SEGMENT(original, segment) {
        plan.first = smaller(plan.first, align_down(segment->p_vaddr, PAGE_BYTES));
        if (!plan.first_writable && (segment->p_flags & PF_W))
            plan.first_writable = align_down(segment->p_vaddr, PAGE_BYTES);
        plan.end_of_contents = align_up(segment->p_vaddr + segment->p_filesz, PAGE_BYTES);
        plan.end = align_up(segment->p_vaddr + segment->p_memsz, PAGE_BYTES);
        plan.alignment = larger(plan.alignment, segment->p_align);
    }
    plan.first_writable = plan.first_writable ?: plan.end;
    struct bailey_extent fixed = module_relocated_constants(original);
    plan.data = fixed.size ? (uintptr_t)fixed.start + fixed.size - original->bias : plan.first_writable;
    return plan;
}

/* Returns 0 or an errno. */
static int map_segments(const struct module *original, struct plan plan, uintptr_t bias, int file) {
    FOR_EACH_SEGMENT(original, segment) {
        uintptr_t start = bias + segment->p_vaddr;
        size_t slack = start % PAGE_BYTES;
        bool is_code = segment->p_flags & PF_X;
        if (segment->p_vaddr >= plan.first_writable) {
            if (is_code)
                return ENOEXEC;
            if (KERNEL_CALL(SYS_pread64, file, start, segment->p_filesz, segment->p_offset) != (long)segment->p_filesz)
                return ESTALE;
            continue;
        }
        int error = error_of(KERNEL_CALL(SYS_mmap, start - slack, slack + segment->p_filesz,
                                         PROT_READ | (is_code ? PROT_EXEC : 0), MAP_PRIVATE | MAP_FIXED, file,
                                         segment->p_offset - slack));
        if (error)
            return error;
    }
    return 0;
}

/* An upgrade may have replaced the file since it was loaded. The headers are followed by the build ID. */
static bool is_same_file(const struct module *original, struct plan plan, int file) {
    char head[1024];
    long size = KERNEL_CALL(SYS_pread64, file, head, sizeof head, 0);
    return size > 0 && memcmp(head, (const void *)(original->bias + plan.first), size) == 0;
}

static int map_instance(struct domain HIDDEN *domain, const struct module *original, int file) {
    struct plan plan = plan_for(original);
    if (!is_same_file(original, plan, file))
        return ESTALE;
    if (dynamic_value(original, DT_FLAGS) & DF_TEXTREL)
        return ENOEXEC;
    size_t count = domain->instance_count;
    uintptr_t free = count ? domain->instances[count - 1].end + PAGE_BYTES : instances_start(domain);
    uintptr_t bias = align_up(free - plan.first, plan.alignment);
    const Elf64_Phdr *image = module_header(original, PT_TLS);
    size_t alignment = image ? larger(image->p_align, 1) : 1;
    struct instance instance = {.start = bias + plan.first,
                                .size = plan.end - plan.first,
                                .shift = bias - original->bias,
                                .data = bias + plan.data,
                                .thread_locals =
                                    align_up(bias + plan.end, alignment) + (image ? image->p_vaddr % alignment : 0)};
    instance.saved = align_up(instance.thread_locals + (image ? image->p_memsz : 0), PAGE_BYTES);
    instance.data_size = instance.saved - instance.data;
    instance.saved_size = larger(plan.end_of_contents, plan.data) - plan.data;
    instance.end = instance.saved + instance.saved_size;
    if (count == INSTANCE_LIMIT || instance.end - instances_start(domain) > ROOM_FOR_INSTANCES)
        return E2BIG;
    if (!map_domain_pages(domain, instance.start, instance.end - instance.start))
        return ENOMEM;
    uintptr_t writable = bias + plan.first_writable;
    int error = give_key(writable, instance.end - writable, 0) ? map_segments(original, plan, bias, file) : ENOMEM;
    if (error) {
        unmap_domain_pages(instance.start, instance.end - instance.start);
        return error;
    }
    hidden_store(&domain->instances[count], &instance, sizeof instance);
    __atomic_store_n(&domain->instance_count, count + 1, __ATOMIC_RELEASE);
    return 0;
}

static bool find_original(void *handle, struct link_map **file, struct module *original) {
    return dlinfo(handle, RTLD_DI_LINKMAP, (void *)file) == 0 && module_containing((uintptr_t)(*file)->l_ld, original);
}

static bool is_unguarded_under_guard(const struct domain HIDDEN *domain, const struct module *original) {
    return domain->mechanism == MECHANISM_GUARD && !module_guarded_accesses(original);
}

static int add_with_needs(struct domain HIDDEN *domain, void *handle, const struct chain *needer) {
    struct link_map *file = NULL;
    struct module original;
    if (!find_original(handle, &file, &original))
        return ENOEXEC;
    for (const struct chain *link = needer; link; link = link->needer)
        if (link->file == file)
            return 0;
    if (in_instance(domain, (uintptr_t)file->l_ld) || is_shared_by_all(&original) ||
        is_unguarded_under_guard(domain, &original))
        return 0;
    for (const Elf64_Dyn *entry = file->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED)
            continue;
        void *needed =
            dlopen((const char *)dynamic_table(&original, DT_STRTAB) + entry->d_un.d_val, RTLD_LAZY | RTLD_NOLOAD);
        if (!needed)
            return ENOEXEC;
        int error = add_with_needs(domain, needed, &(struct chain){file, needer});
        dlclose(needed);
        if (error)
            return error;
    }
    long descriptor = KERNEL_CALL(SYS_openat, AT_FDCWD, file->l_name, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return descriptor == -ENOENT ? ESTALE : (int)-descriptor;
    int error = map_instance(domain, &original, (int)descriptor);
    KERNEL_CALL(SYS_close, descriptor);
    return error;
}

/* Guard cannot confine a library that was built without it. */
static int change_to_keys(struct domain HIDDEN *domain) {
    if (hidden_state()->for_domains == MECHANISM_GUARD || domain->child_count || domain->instance_count)
        return ENOTSUP;
    int error = prepare_process(MECHANISM_PKEY);
    uint64_t mask = lock_tables();
    FOR_EACH_DOMAIN(other) {
        if (!error && (other == domain || domain->grants[index_of(other)]) && !other->key)
            error = start_using_keys(other);
    }
    if (!error)
        domain->mechanism = MECHANISM_PKEY;
    update_open_keys();
    unlock_tables(mask);
    return error;
}

static int load(struct domain HIDDEN *domain, void *library) {
    struct link_map *file = NULL;
    struct module original;
    if (!find_original(library, &file, &original))
        return ENOEXEC;
    size_t first = domain->instance_count;
    int error = is_unguarded_under_guard(domain, &original) ? change_to_keys(domain) : 0;
    error = error ?: add_with_needs(domain, library, NULL);
    for (size_t index = first; !error && index < domain->instance_count; index++)
        error = link_instance(domain, &domain->instances[index], library) ? 0 : ENOEXEC;
    for (size_t index = first; !error && index < domain->instance_count; index++)
        error = finish_instance(domain, &domain->instances[index]) ? 0 : ENOMEM;
    return error;
}

static int construct(struct domain HIDDEN *domain, void *library, uint32_t opened) {
    introduce_instances_to_unwinders();
    prepare_needs_of(library);
    domain->is_unconstructed = true;
    int status = construct_in(domain, opened);
    return status == BAILEY_ROLLED_BACK ? ECANCELED : -status;
}

static int find_in_domain(struct domain HIDDEN *domain, void *library, const char *name, uintptr_t *address) {
    HIDDEN_WRITING;
    size_t before = domain->instance_count;
    int error = load(domain, library);
    if (!error && domain->instance_count > before)
        error = construct(domain, library, writing);
    if (error)
        instances_unload(domain, before);
    else
        *address = instance_symbol(domain, library, name);
    return error;
}

static int find_symbol(const bailey_domain *handle, void *library, const char *name, uintptr_t *address) {
    struct domain HIDDEN *domain = NO_DOMAIN;
    int error = 0;
    {
        HIDDEN_WRITING;
        error = claim_child(handle, NO_DOMAIN, &domain);
    }
    if (error)
        return error;
    error = domain->stack_size ? find_in_domain(domain, library, name, address) : EINVAL;
    HIDDEN_WRITING;
    release_claim(domain);
    return error;
}

EXPORT void *bailey_domain_symbol(bailey_domain *domain, const char *library, const char *symbol) {
    struct domain HIDDEN *child = NO_DOMAIN;
    int error = calling_domain() != NO_DOMAIN ? EPERM : find_child(domain, NO_DOMAIN, &child);
    if (error || !library || !*library || !symbol) {
        errno = error ?: EINVAL;
        return NULL;
    }
    int state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    /* On failure, these two leave their reason for dlerror. */
    void *original = dlopen(library, RTLD_NOW | RTLD_NODELETE);
    uintptr_t address = 0;
    error = original && dlsym(original, symbol) ? find_symbol(domain, original, symbol, &address) : ENOENT;
    if (error != ENOENT)
        dlclose(original);
    refresh_keys(NO_DOMAIN);
    pthread_setcancelstate(state, &state);
    if (error)
        errno = error;
    return (void *)address;
}

#endif
