#include "records/secret_values.h"

#include "base/fatal.h"

struct open_values open_secret_values(uintptr_t address) {
    struct region HIDDEN *vault = region_of_arena(address);
    region_id twin = 0;
    if (region_twin(vault, &twin))
        fatal("cannot keep the records of checked data in a vault, which takes a second vault of the same size; raise "
              "`ulimit -l`, or have at most 1024 such vaults");
    if (region_open(twin))
        fatal("cannot open the records of checked data in a vault; have fewer vaults open");
    uintptr_t place = region_slot(twin)->start + (address - vault->start);
    return (struct open_values){place - gs_base(), twin};
}
