/* An instance once it is loaded: finding it, starting it, and starting it afresh. */
#include <unistd.h>

#include "base/copy.h"
#include "domain/memory.h"
#include "records/ranges.h"
#include "records/slots/entries.h"

typedef void constructor(int count, char **arguments, char **environment);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_INSTANCE(domain, each)                                                                                \
    for (__typeof__(&*(domain)->instances) each = (domain)->instances;                                                 \
         each < (domain)->instances + __atomic_load_n(&(domain)->instance_count, __ATOMIC_ACQUIRE); each++)
/* NOLINTEND(bugprone-macro-parentheses) */

uintptr_t shift_of_instance(uintptr_t address) {
    const struct domain HIDDEN *domain = domain_at(address);
    if (domain == NO_DOMAIN)
        return 0;
    FOR_EACH_INSTANCE(domain, instance) {
        if (address - instance->start < instance->size)
            return instance->shift;
    }
    return 0;
}

struct module module_of(const struct instance HIDDEN *instance) {
    struct module module = {0};
    module_containing(instance->start, &module);
    return module;
}

bool any_own_instance(bool (*test)(const struct module *, const void *), const void *context) {
    const struct domain HIDDEN *domain = current_domain();
    if (domain == NO_DOMAIN)
        return false;
    FOR_EACH_INSTANCE(domain, instance) {
        struct module module = module_of(instance);
        if (test(&module, context))
            return true;
    }
    return false;
}

uintptr_t in_instance(const struct domain HIDDEN *domain, uintptr_t original) {
    FOR_EACH_INSTANCE(domain, instance) {
        if (original + instance->shift - instance->start < instance->size)
            return original + instance->shift;
    }
    return 0;
}

size_t instance_extent(uintptr_t address) {
    struct module module;
    const Elf64_Phdr *segment = module_containing(address, &module) ? module_segment(&module, address) : NULL;
    return segment && (segment->p_flags & PF_R) ? module.bias + segment->p_vaddr + segment->p_memsz - address : 0;
}

static void copy(uintptr_t to, uintptr_t from, size_t size) {
    (*HIDDEN_AT(copy_function *, BAILEY_MEMMOVE))((void *)to, (const void *)from, size);
}

static void start_thread_locals(const struct instance HIDDEN *instance) {
    struct module module = module_of(instance);
    const Elf64_Phdr *image = module_header(&module, PT_TLS);
    if (image)
        copy(instance->thread_locals, module.bias + image->p_vaddr, image->p_filesz);
}

static bool set_key(const struct instance HIDDEN *instance, int key) {
    return give_key(instance->data, instance->data_size, key);
}

bool finish_instance(const struct domain HIDDEN *domain, struct instance HIDDEN *instance) {
    while (instance->saved_size && !load_word(instance->data + instance->saved_size - WORD_BYTES))
        instance->saved_size -= WORD_BYTES;
    copy(instance->saved, instance->data, instance->saved_size);
    start_thread_locals(instance);
    struct module module = module_of(instance);
    struct bailey_extent fixed = module_relocated_constants(&module);
    return KERNEL_CALL(SYS_mprotect, fixed.start, fixed.size, PROT_READ) == 0 &&
           KERNEL_CALL(SYS_mprotect, instance->saved, instance->end - instance->saved, PROT_READ) == 0 &&
           set_key(instance, domain->key);
}

bool instances_set_key(const struct domain HIDDEN *domain) {
    bool has_moved = true;
    FOR_EACH_INSTANCE(domain, instance) {
        has_moved &= set_key(instance, domain->key);
    }
    return has_moved;
}

void instances_reset(struct domain HIDDEN *domain) {
    FOR_EACH_INSTANCE(domain, instance) {
        records_forget(instance->data, instance->data_size);
        copy(instance->data, instance->saved, instance->saved_size);
        scrub(instance->data + instance->saved_size, instance->data_size - instance->saved_size);
        start_thread_locals(instance);
        instance->is_constructed = false;
    }
    domain->is_unconstructed = true;
    domain->instances_thread = 0;
}

void instances_unload(struct domain HIDDEN *domain, size_t kept) {
    if (domain->instance_count > kept)
        clear_code_caches();
    while (domain->instance_count > kept) {
        const struct instance HIDDEN *instance = &domain->instances[--domain->instance_count];
        unmap_domain_pages(instance->start, instance->end - instance->start);
    }
}

long instances_construct(void *unused) {
    (void)unused;
    char *no_arguments[] = {"", NULL};
    const struct domain HIDDEN *domain = current_domain();
    FOR_EACH_INSTANCE(domain, instance) {
        if (instance->is_constructed)
            continue;
        struct module module = module_of(instance);
        constructor *first = dynamic_table(&module, DT_INIT);
        constructor *const *others = dynamic_table(&module, DT_INIT_ARRAY);
        if (first)
            first(1, no_arguments, __environ);
        for (size_t index = 0; index < dynamic_value(&module, DT_INIT_ARRAYSZ) / WORD_BYTES; index++)
            others[index](1, no_arguments, __environ);
    }
    return 0;
}

void instances_note_constructed(struct domain HIDDEN *domain) {
    FOR_EACH_INSTANCE(domain, instance) {
        instance->is_constructed = true;
    }
    domain->is_unconstructed = false;
}
