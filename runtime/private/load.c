/* Puts the variables of a file's untrusted units into their regions, and checks that the units agree on labels. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/fatal.h"
#include "base/kernel.h"
#include "base/limits.h"
#include "base/text.h"
#include "private/thread_locals.h"
#include "private/violations.h"

#define AREA_BYTES ((size_t)256 << 10)
#define NAME_LIMIT ((size_t)400)
/* The address of a thread-local variable that has been seen, and has no number yet. */
#define UNNUMBERED ((char *)UINTPTR_MAX)

struct area {
    uintptr_t start, next, end;
};

struct load {
    struct area areas[2][2]; /* by region, and by whether they are constant */
    struct area *constant_areas;
    size_t constant_area_count;
    struct bailey_private_variable **placed;
    size_t placed_count;
};

static void *resized(void *block, size_t count, size_t size) {
    block = reallocarray(block, count, size);
    if (!block)
        fatal_cannot_map(count * size, ENOMEM);
    return block;
}

/* Makes room for one more element, by doubling the array whenever `count` is a power of two. */
static void *with_room(void *array, size_t count, size_t size) {
    return count & (count - 1) ? array : resized(array, count ? count * 2 : 1, size);
}

static char *take_room(struct load *load, const struct bailey_private_variable *variable) {
    bool is_private = variable->flags & BAILEY_VARIABLE_PRIVATE;
    bool is_constant = variable->flags & BAILEY_VARIABLE_CONSTANT;
    struct area *area = &load->areas[is_private][is_constant];
    size_t size = variable->size ?: 1;
    if (align_up(area->next, variable->alignment) + size > area->end) {
        size_t area_bytes = align_up(size + variable->alignment, AREA_BYTES);
        uintptr_t start = (uintptr_t)private_map(is_private, area_bytes);
        if (!start)
            fatal("no room for the variables: -fbailey-private allows 4 GiB of memory in all");
        *area = (struct area){start, start, start + area_bytes};
        if (is_constant) {
            load->constant_areas = with_room(load->constant_areas, load->constant_area_count, sizeof *area);
            load->constant_areas[load->constant_area_count++] = *area;
        }
    }
    area->next = align_up(area->next, variable->alignment) + size;
    return (char *)area->next - size;
}

static void place(struct load *load, struct bailey_private_variable *variable) {
    if (!variable || variable->address)
        return;
    variable->address = variable->flags & BAILEY_VARIABLE_THREAD_LOCAL ? UNNUMBERED : take_room(load, variable);
    load->placed = with_room(load->placed, load->placed_count, sizeof(void *));
    load->placed[load->placed_count++] = variable;
}

static char *address_of(const struct bailey_private_variable *variable) {
    return variable ? variable->address : NULL;
}

static void *copy_image(char *to, const struct bailey_private_variable *variable) {
    if (variable->image)
        memcpy(to, variable->image, variable->size);
    for (uint32_t index = 0; index < variable->fixup_count; index++)
        *(unaligned_word *)(to + variable->fixups[index].offset) +=
            (uintptr_t)address_of(variable->fixups[index].target);
    return to;
}

static void fill(struct bailey_private_variable *variable) {
    if (variable->address == UNNUMBERED) {
        void *image = NULL;
        if (variable->image || variable->fixup_count)
            image = copy_image(memset(resized(NULL, 1, variable->size), 0, variable->size), variable);
        variable->address = (char *)add_thread_local(variable->flags & BAILEY_VARIABLE_PRIVATE, image, variable->size,
                                                     variable->alignment);
    } else {
        copy_image(variable->address, variable);
    }
}

static const char *second_string(const char *first) {
    return first + strlen(first) + 1;
}

static void add_labels(struct text *text, const char *labels) {
    text_add(text, "'");
    text_add_escaped(text, *labels ? labels : "all public", NAME_LIMIT);
    text_add(text, "'");
}

/* `defined` is the definition's labels, or NULL if the problem is not with the labels. */
static _Noreturn void reject_import(const char *source, const char *name, const char *problem, const char *defined) {
    TEXT(text, 5 * NAME_LIMIT);
    text_add(&text, "-fbailey-private: ");
    text_add_escaped(&text, source, NAME_LIMIT);
    text_add(&text, " declares '");
    text_add_escaped(&text, name, NAME_LIMIT);
    text_add(&text, problem);
    if (defined) {
        add_labels(&text, second_string(name));
        text_add(&text, ", but it is defined with ");
        add_labels(&text, defined);
    }
    fatal(text.bytes);
}

/* NULL for a function that is not untrusted. */
static const char *defined_labels(const struct bailey_private_import *import) {
    if (!import->is_function)
        return ((const struct bailey_private_variable *)import->target)->labels ?: "";
    if (!private_is_callable(import->target, 0))
        return NULL;
    int32_t description = (int32_t)load_word((uintptr_t)import->target - sizeof(struct bailey_private_prefix));
    return description ? second_string((const char *)import->target + description) : "";
}

static void check_import(const char *source, const struct bailey_private_import *import) {
    if (!import->target)
        return;
    const char *name = import->description;
    const char *defined = defined_labels(import);
    if (import->is_function == BAILEY_IMPORT_TRUSTED) {
        if (defined)
            reject_import(source, name, "' BAILEY_TRUSTED, but it is defined in a file built with -fbailey-private",
                          NULL);
    } else if (!defined) {
        reject_import(source, name,
                      "', which has no labels; build its file with -fbailey-private, or declare it BAILEY_TRUSTED",
                      NULL);
    } else if (strcmp(defined, second_string(name)) != 0) {
        reject_import(source, name, "' with the labels ", defined);
    }
}

static void place_all(const struct bailey_private_unit *first, const struct bailey_private_unit *end) {
    struct load load = {0};
    for (const struct bailey_private_unit *unit = first; unit < end; unit++)
        for (uint32_t index = 0; index < unit->use_count; index++)
            place(&load, unit->uses[index].variable);
    for (size_t done = 0; done < load.placed_count; done++)
        for (uint32_t index = 0; index < load.placed[done]->fixup_count; index++)
            place(&load, load.placed[done]->fixups[index].target);
    for (size_t index = 0; index < load.placed_count; index++)
        fill(load.placed[index]);
    for (const struct area *area = load.constant_areas; load.constant_area_count--; area++)
        KERNEL_CALL(SYS_mprotect, area->start, area->end - area->start, PROT_READ);
    free(load.placed);
    free(load.constant_areas);
}

EXPORT void __bailey_private_load(const struct bailey_private_unit *first, const struct bailey_private_unit *end) {
    for (const struct bailey_private_unit *unit = first; unit < end; unit++) {
        if (unit->abi_version != BAILEY_PRIVATE_ABI_VERSION)
            fatal_mix_of_releases();
        for (uint64_t index = 0; index < unit->import_count; index++)
            check_import(unit->source, &unit->imports[index]);
    }
    private_start();
    place_all(first, end);
    for (const struct bailey_private_unit *unit = first; unit < end; unit++)
        for (uint32_t index = 0; index < unit->use_count; index++)
            *unit->uses[index].slot = address_of(unit->uses[index].variable);
    if (this_thread)
        make_thread_locals(this_thread);
}
