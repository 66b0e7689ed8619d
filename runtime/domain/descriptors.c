/* One table says who owns each number. A domain's list only says where to look, so any thread can forget a descriptor.
 *
 * The program can close one unseen, as fclose does, and get the number again. So one that outlasts its call is also
 * known by its file. */
#include "domain/descriptors.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/kernel.h"
#include "domain/rights.h"

/* An entry of the table has the owner's index plus one, and above it a hash of the file, or 0 until the call ends. */
#define FILE_SHIFT 16

static volatile uint64_t HIDDEN *entry_of(int descriptor) {
    return &domain_tables()->descriptor_owners[descriptor];
}

static uint64_t file_of(int descriptor) {
    struct stat file = {0};
    KERNEL_CALL(SYS_newfstatat, descriptor, "", &file, AT_EMPTY_PATH);
    return (((file.st_dev * HASH_MULTIPLIER) + file.st_ino) * HASH_MULTIPLIER >> FILE_SHIFT) | 1;
}

static const struct domain HIDDEN *owner_of(int descriptor) {
    uint16_t number = descriptor >= 0 && descriptor < DESCRIPTOR_NUMBERS ? *entry_of(descriptor) : 0;
    return number ? &domain_tables()->domains[number - 1] : NO_DOMAIN;
}

bool owns_descriptor(const struct domain HIDDEN *domain, int descriptor) {
    const struct domain HIDDEN *owner = owner_of(descriptor);
    if (owner == NO_DOMAIN || !goes_with(domain, owner->arena))
        return false;
    uint64_t file = *entry_of(descriptor) >> FILE_SHIFT;
    return !file || file == file_of(descriptor);
}

void forget_descriptor(int descriptor) {
    if (owner_of(descriptor) != NO_DOMAIN) {
        HIDDEN_WRITING;
        *entry_of(descriptor) = 0;
    }
}

static void set_owner(int descriptor, const struct domain HIDDEN *owner) {
    *entry_of(descriptor) =
        owner == NO_DOMAIN ? 0 : (*entry_of(descriptor) >> FILE_SHIFT << FILE_SHIFT) + index_of(owner) + 1;
}

/* Drops a number, and those that are no longer the domain's. */
static void prune(struct domain HIDDEN *domain, int dropped) {
    struct descriptor_list HIDDEN *list = &domain->descriptors;
    size_t count = 0;
    size_t kept = 0;
    for (size_t index = 0; index < list->count; index++) {
        int descriptor = list->numbers[index];
        if (descriptor != dropped && owner_of(descriptor) != NO_DOMAIN &&
            goes_with(domain, owner_of(descriptor)->arena)) {
            list->numbers[count++] = descriptor;
            kept += index < list->kept;
        }
    }
    list->count = count;
    list->kept = kept;
}

static bool add_to_list(struct domain HIDDEN *domain, int descriptor) {
    struct descriptor_list HIDDEN *list = &domain->descriptors;
    prune(domain, descriptor);
    /* What earlier calls left open was then meant for the parent. */
    if (list->count == DESCRIPTOR_LIMIT && list->kept && !domain->instance_count) {
        set_owner(list->numbers[0], domain->parent);
        prune(domain, -1);
    }
    if (list->count == DESCRIPTOR_LIMIT)
        return false;
    list->numbers[list->count++] = descriptor;
    return true;
}

bool remember_descriptor(struct domain HIDDEN *domain, int descriptor) {
    HIDDEN_WRITING;
    if (descriptor >= DESCRIPTOR_NUMBERS || !add_to_list(domain, descriptor))
        return false;
    *entry_of(descriptor) = index_of(domain) + 1;
    return true;
}

static void close_if_owned(const struct domain HIDDEN *domain, int descriptor) {
    if (owns_descriptor(domain, descriptor)) {
        forget_descriptor(descriptor);
        KERNEL_CALL(SYS_close, descriptor);
    }
}

void close_own_descriptors(struct domain HIDDEN *domain, unsigned first, unsigned last) {
    for (size_t index = 0; index < domain->descriptors.count; index++) {
        int descriptor = domain->descriptors.numbers[index];
        if ((unsigned)descriptor >= first && (unsigned)descriptor <= last)
            close_if_owned(domain, descriptor);
    }
}

void close_new_descriptors(struct domain HIDDEN *domain) {
    struct descriptor_list HIDDEN *list = &domain->descriptors;
    while (list->count > list->kept)
        close_if_owned(domain, list->numbers[--list->count]);
}

void close_all_descriptors(struct domain HIDDEN *domain) {
    domain->descriptors.kept = 0;
    close_new_descriptors(domain);
}

void keep_new_descriptors(struct domain HIDDEN *domain) {
    struct descriptor_list HIDDEN *list = &domain->descriptors;
    for (prune(domain, -1); list->kept < list->count; list->kept++) {
        int descriptor = list->numbers[list->kept];
        if (!(*entry_of(descriptor) >> FILE_SHIFT))
            *entry_of(descriptor) |= file_of(descriptor) << FILE_SHIFT;
        if (domain->parent != NO_DOMAIN)
            add_to_list(domain->parent, descriptor);
    }
}

void disown_descriptors(struct domain HIDDEN *domain) {
    struct descriptor_list HIDDEN *list = &domain->descriptors;
    for (size_t index = 0; index < list->count; index++)
        if (owner_of(list->numbers[index]) == domain)
            set_owner(list->numbers[index], domain->parent);
    list->count = list->kept = 0;
}
