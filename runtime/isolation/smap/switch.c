/* The guest side: setting and clearing AC. */
#include "base/kernel.h"
#include "isolation/mechanism.h"
#include "isolation/smap/guest.h"

/* Below ring 0, only popf can change the flag. */
#define CHANGE_FLAGS(operation, bits)                                                                                  \
    __asm__ volatile("lea -%c1(%%rsp), %%rsp\n\tpushfq\n\t" operation " %0, (%%rsp)\n\tpopfq\n\t" OWN_INSTRUCTION_MARK \
                     "\n\tlea %c1(%%rsp), %%rsp"                                                                       \
                     :                                                                                                 \
                     : "i"(bits), "i"(RED_ZONE)                                                                        \
                     : "memory", "cc")

static inline bool is_in_ring0(void) {
    return ((volatile struct hidden_fixed HIDDEN *)hidden_fixed())->smap_kind == MECHANISM_SMAP_RING0;
}

static inline void allow_user_pages(bool in_ring0) {
    if (in_ring0)
        __asm__ volatile("stac\n\t" OWN_INSTRUCTION_MARK : : : "memory");
    else
        CHANGE_FLAGS("orq", FLAG_AC);
}

static inline void forbid_user_pages(void) {
    if (is_in_ring0())
        __asm__ volatile("clac\n\t" OWN_INSTRUCTION_MARK : : : "memory");
    else
        CHANGE_FLAGS("andq", ~FLAG_AC);
}

static inline void set_gs_base(uintptr_t base) {
    __asm__ volatile("wrgsbase %0" : : "r"(base) : "memory");
}

KEEPS_REGISTERS uint32_t smap_begin_writing(void) {
    uintptr_t base = gs_base();
    if (base >= WRITABLE_ALIAS)
        return false;
    /* Asked first: from here on, even a read of hidden memory needs the flag. */
    bool in_ring0 = is_in_ring0();
    set_gs_base(base | WRITABLE_ALIAS);
    allow_user_pages(in_ring0);
    return true;
}

KEEPS_REGISTERS void smap_end_writing(void) {
    set_gs_base(gs_base() & ~WRITABLE_ALIAS);
    if (!is_smap(hidden_state()->for_vaults) || !has_smap_rights_besides(0))
        forbid_user_pages();
}

/* A region has no id while it is being wiped. */
static int open_vault(struct region HIDDEN *region) {
    region_id mapped = *(const volatile region_id *)SYSTEM_PAGE;
    if (UNLIKELY(!region->id || (mapped && mapped != region->id)))
        KERNEL_CALL(SYS_hide_vaults, region->id ? 0 : region->start);
    allow_user_pages(is_in_ring0());
    return 0;
}

static void close_vault(struct region HIDDEN *region) {
    bool others_stay_open = has_smap_rights_besides(region->id);
    if (UNLIKELY(others_stay_open || !region->id))
        KERNEL_CALL(SYS_hide_vaults, 0);
    if (!others_stay_open && !(hidden_fixed()->keys_to_write && gs_base() >= WRITABLE_ALIAS))
        forbid_user_pages();
}

const struct mechanism smap_mechanism = {.obstacle = smap_obstacle, .open = open_vault, .close = close_vault};
