/* What the two sides agree on. The guest side is the program and the rest of the runtime. The host side is this folder,
 * less switch.c: it runs outside the virtual machine, in the same thread, whenever the guest needs the kernel. */
#pragma once

#include "isolation/smap/smap.h"
#include "isolation/threads.h"

#define FLAG_AC 0x40000

/* The upper half of the guest's address space is free, since it has no kernel. Under records=smap, hidden memory is
 * read-only at its usual address, and is mapped again this far above as writable user pages. */
#define WRITABLE_ALIAS ((uintptr_t)0xffff800000000000)

/* Three pages that each virtual processor has to itself. */
#define STUB_PAGE ((uintptr_t)0xffffff0000000000)
#define SYSTEM_PAGE (STUB_PAGE + PAGE_BYTES)
#define EXCEPTION_STACK (SYSTEM_PAGE + PAGE_BYTES)

/* The AC flag opens every user page at once, so a thread's page tables map only vaults that it has touched while it had
 * them open. The system page starts with the id of the one such vault, 0 if there is none, or SEVERAL_VAULTS. */
#define SEVERAL_VAULTS UINT64_MAX

/* A system call for the runtime alone. It takes all vaults out of the thread's page tables. Its argument is the start
 * of a vault that the thread is about to wipe, or 0. */
#define SYS_hide_vaults 0xba11e

/* Whether the calling thread has a smap vault open, other than `except`. */
static inline bool has_smap_rights_besides(region_id except) {
    const struct thread_block HIDDEN *thread = current_thread();
    for (size_t index = 0; thread != NO_THREAD && index < thread->rights.used; index++) {
        region_id id = right_region(thread->rights.open[index]);
        if (id != except && region_is_live(id) && is_smap(region_slot(id)->mechanism))
            return true;
    }
    return false;
}
