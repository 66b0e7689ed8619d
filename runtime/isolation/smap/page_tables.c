/* Each processor has its own root. Below it, the tables for the vaults' zone and for the processor's own pages are its
 * alone, and all others are shared. A shared table is never freed, since another processor may be walking it. */
#include "isolation/smap/page_tables.h"

#include "base/fatal.h"
#include "isolation/smap/ranges.h"

#define ENTRIES 512
#define LEVEL_BITS 9
#define PAGE_SHIFT 12
#define ROOT_SHIFT 39

#define PRESENT 0x1
#define WRITABLE 0x2
#define USER 0x4
#define ACCESSED 0x20
#define DIRTY 0x40
#define NO_EXECUTE ((uint64_t)1 << 63)
#define ADDRESS_BITS 0x000ffffffffff000
/* WRITABLE_ALIAS without its sign extension, as the tables index it. */
#define UPPER_HALF USER_ADDRESS_LIMIT

static void set_slot(size_t slot, uint64_t physical, uintptr_t start, size_t size) {
    struct kvm_userspace_memory_region region = {
        .slot = slot, .guest_phys_addr = physical, .memory_size = size, .userspace_addr = start};
    expect_success(KERNEL_CALL(SYS_ioctl, machine()->vm, KVM_SET_USER_MEMORY_REGION, &region), "give the guest memory");
}

void start_page_tables(void) {
    machine()->tables_made = machine()->granule_count = 0;
    machine()->free_tables = NULL;
    set_slot(0, 0, TABLE_POOL, TABLE_POOL_BYTES);
    machine()->shared_root = new_table();
}

uint64_t *new_table(void) {
    uint64_t *table = machine()->free_tables;
    if (table) {
        machine()->free_tables = (uint64_t *)table[0];
        zero_bytes(table, PAGE_BYTES);
        return table;
    }
    if (machine()->tables_made == TABLE_POOL_BYTES / PAGE_BYTES)
        fatal("smap cannot map more: the program has touched 500 GiB of addresses, counted in pieces of 2 MiB");
    return (uint64_t *)(TABLE_POOL + (machine()->tables_made++ * PAGE_BYTES));
}

static uint64_t *table_of(uint64_t entry) {
    return (uint64_t *)(TABLE_POOL + (entry & ADDRESS_BITS));
}

static uint64_t granule_address(size_t index) {
    return FIRST_GRANULE + (index * GRANULE_BYTES);
}

static size_t free_granule(void) {
    if (machine()->granule_count < machine()->granule_limit)
        return machine()->granule_count++;
    for (size_t index = 0; index < machine()->granule_count; index++) {
        const struct range *range = range_from(machine()->granules[index]);
        if (!range || range->start >= machine()->granules[index] + GRANULE_BYTES) {
            set_slot(index + 1, granule_address(index), machine()->granules[index], 0);
            return index;
        }
    }
    fatal("smap cannot map more: the program's memory is in more pieces of 128 MiB than the guest has addresses for");
}

static uint64_t physical_address_of(uintptr_t address) {
    uintptr_t start = align_down(address, GRANULE_BYTES);
    size_t index = 0;
    while (index < machine()->granule_count && machine()->granules[index] != start)
        index++;
    if (index == machine()->granule_count) {
        index = free_granule();
        machine()->granules[index] = start;
        /* The last page of the lower half is not the process's. */
        set_slot(index + 1, granule_address(index), start,
                 smaller(GRANULE_BYTES, USER_ADDRESS_LIMIT - PAGE_BYTES - start));
    }
    return granule_address(index) + (address - start);
}

static uint64_t *entry_in(uint64_t *table, uintptr_t address, unsigned shift) {
    return &table[(address >> shift) % ENTRIES];
}

static uint64_t *descend(uint64_t *entry) {
    if (!*entry)
        __atomic_store_n(entry, physical_address_of_table(new_table()) | PRESENT | WRITABLE | USER | ACCESSED,
                         __ATOMIC_RELEASE);
    return table_of(*entry);
}

static uint64_t *lowest_entry(struct processor *cpu, uintptr_t address) {
    uint64_t *entry = entry_in(cpu->root, address, ROOT_SHIFT);
    if (!*entry && address < STUB_PAGE && address - REGION_ZONE_START >= REGION_ZONE_END - REGION_ZONE_START) {
        uint64_t *shared = entry_in(machine()->shared_root, address, ROOT_SHIFT);
        descend(shared);
        *entry = *shared;
    }
    for (unsigned shift = ROOT_SHIFT - LEVEL_BITS; shift >= PAGE_SHIFT; shift -= LEVEL_BITS)
        entry = entry_in(descend(entry), address, shift);
    return entry;
}

static uint64_t bits_for(unsigned access) {
    return PRESENT | ACCESSED | DIRTY | (access & PROT_WRITE ? WRITABLE : 0) | (access & PROT_EXEC ? 0 : NO_EXECUTE) |
           (access & USER_PAGE ? USER : 0);
}

void map_own_page(struct processor *cpu, uintptr_t address, const void *table, unsigned access) {
    *lowest_entry(cpu, address) = physical_address_of_table(table) | bits_for(access);
}

void map_pages(struct processor *cpu, uintptr_t start, uintptr_t end, uintptr_t alias, unsigned access) {
    uint64_t first = physical_address_of(start) | bits_for(access);
    volatile uint64_t *entry = lowest_entry(cpu, start + alias);
    for (uintptr_t offset = 0; offset < end - start; offset += PAGE_BYTES)
        *entry++ = first + offset;
}

static void clear_entries(uint64_t *table, unsigned shift, uintptr_t start, uintptr_t end) {
    for (uintptr_t next = 0; start < end; start = next) {
        next = align_up(start + 1, (uintptr_t)1 << shift);
        volatile uint64_t *entry = entry_in(table, start, shift);
        if (*entry && shift == PAGE_SHIFT)
            *entry = 0;
        else if (*entry)
            clear_entries(table_of(*entry), shift - LEVEL_BITS, start, smaller(next, end));
    }
}

void unmap_pages(uintptr_t start, uintptr_t end) {
    end = smaller(end, USER_ADDRESS_LIMIT);
    if (start >= end)
        return;
    clear_entries(machine()->shared_root, ROOT_SHIFT, start, end);
    clear_entries(machine()->shared_root, ROOT_SHIFT, start + UPPER_HALF, end + UPPER_HALF);
    for (size_t index = 0; start < REGION_ZONE_END && end > REGION_ZONE_START && index < machine()->processors_used;
         index++)
        if (machine()->descriptors[index])
            clear_entries(processor_at(index)->root, ROOT_SHIFT, larger(start, REGION_ZONE_START),
                          smaller(end, REGION_ZONE_END));
}

static void free_tables_below(uint64_t *entry, unsigned shift) {
    uint64_t *table = table_of(*entry);
    *entry = 0;
    for (size_t index = 0; shift > PAGE_SHIFT + LEVEL_BITS && index < ENTRIES; index++)
        if (table[index])
            free_tables_below(&table[index], shift - LEVEL_BITS);
    table[0] = (uintptr_t)machine()->free_tables;
    machine()->free_tables = table;
}

void hide_vaults(struct processor *cpu) {
    if (!*cpu->mapped_vault)
        return;
    for (uintptr_t address = REGION_ZONE_START; address < REGION_ZONE_END; address += (uintptr_t)1 << ROOT_SHIFT)
        if (*entry_in(cpu->root, address, ROOT_SHIFT))
            free_tables_below(entry_in(cpu->root, address, ROOT_SHIFT), ROOT_SHIFT);
    *cpu->mapped_vault = 0;
    flush_translations(cpu);
}
