/* Functions are found by the unwind table and decoded from their starts, so data among the code raises no alarm. What
 * hides inside another instruction is left to pointer integrity. */
#include "isolation/smap/scan.h"

#include "base/fatal.h"
#include "base/functions.h"
#include "base/text.h"
#include "isolation/smap/decode.h"
#include "isolation/smap/memory.h"
#include "isolation/smap/ranges.h"

/* How many ranges may lie between a file's first page and its code. */
#define SEGMENT_LIMIT 4

static const char *system_instruction(uint8_t modrm) {
    static const char *const with_memory[] = {NULL, NULL, "lgdt", "lidt", NULL, NULL, "lmsw", "invlpg"};
    switch (modrm) {
    case 0xc1:
    case 0xc2:
    case 0xc3:
    case 0xc4:
    case 0xd8 ... 0xdf:
        return "a virtualisation instruction";
    case 0xc8:
    case 0xc9:
        return "monitor or mwait";
    case 0xca:
    case 0xcb:
        return "stac or clac";
    case 0xcf:
        return "encls";
    case 0xd1:
        return "xsetbv";
    case 0xf0 ... 0xf7:
        return "lmsw";
    case 0xf8:
        return "swapgs";
    default:
        return modrm < 0xc0 ? with_memory[(modrm >> 3) & 7] : NULL;
    }
}

/* The name of a privileged instruction, or NULL. hlt passes: every _start ends in one, and it only stops the guest. */
static const char *privileged_name(const struct instruction *instruction) {
    unsigned extension = (instruction->modrm >> 3) & 7;
    bool has_address = instruction->modrm < 0xc0;
    switch (instruction->opcode) {
    case 0x6c ... 0x6f:
    case 0xe4 ... 0xe7:
    case 0xec ... 0xef:
        return "in or out";
    case 0xfa:
    case 0xfb:
        return "cli or sti";
    case 0xcf:
        return "iret";
    case 0x0f00:
        return extension == 2 || extension == 3 ? "lldt or ltr" : NULL;
    case 0x0f01:
        return system_instruction(instruction->modrm);
    case 0x0f06:
        return "clts";
    case 0x0f07:
    case 0x0f35:
        return "sysret or sysexit";
    case 0x0f08:
    case 0x0f09:
        return "invd or wbinvd";
    case 0x0f20 ... 0x0f23:
        return "a move to or from a control or debug register";
    case 0x0f30:
    case 0x0f32:
        return "rdmsr or wrmsr";
    case 0x0f78:
    case 0x0f79:
        return instruction->has_selecting_prefix ? NULL : "a virtualisation instruction";
    case 0x0fc7:
        return !has_address                       ? NULL
               : extension == 3 || extension == 5 ? "xsaves or xrstors"
               : extension == 6 || extension == 7 ? "a virtualisation instruction"
                                                  : NULL;
    case 0x0f3880 ... 0x0f3882:
        return "invept, invvpid or invpcid";
    default:
        return NULL;
    }
}

static _Noreturn void refuse(const char *what, uintptr_t address, const struct module *module) {
    TEXT(message, 256);
    text_add(&message, "smap-ring0 will not run ");
    text_add(&message, what);
    text_add(&message, ", at ");
    text_add_hex(&message, address);
    if (module) {
        text_add(&message, " (");
        text_add_hex(&message, address - module->bias);
        text_add(&message, " in its file)");
    }
    text_add(&message, "; use smap, which runs in ring 1");
    fatal(message.bytes);
}

static bool has_bytes(const uint8_t *bytes, const char *expected) {
    while (*expected && *bytes == (uint8_t)*expected)
        bytes++, expected++;
    return !*expected;
}

static void scan_function(const struct module *module, uintptr_t start, uintptr_t end) {
    struct instruction instruction;
    for (uintptr_t at = start; decode_instruction((const uint8_t *)at, end - at, &instruction);
         at += instruction.size) {
        const char *name = privileged_name(&instruction);
        uintptr_t next = at + instruction.size;
        if (name &&
            !(end - next >= sizeof OWN_INSTRUCTION_BYTES - 1 && has_bytes((uint8_t *)next, OWN_INSTRUCTION_BYTES)))
            refuse(name, at, module);
    }
}

/* The executable segment at the address, if `page` is the first page of its file; otherwise NULL. */
static const Elf64_Phdr *segment_at(uintptr_t address, uintptr_t page, struct module *module) {
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)page;
    if (!has_bytes(file->e_ident, ELFMAG) || file->e_phoff > PAGE_BYTES ||
        file->e_phoff + (file->e_phnum * sizeof(Elf64_Phdr)) > PAGE_BYTES)
        return NULL;
    *module = (struct module){.headers = (const Elf64_Phdr *)(page + file->e_phoff), .header_count = file->e_phnum};
    const Elf64_Phdr *first = module_header(module, PT_LOAD);
    module->bias = first ? page - align_down(first->p_vaddr, PAGE_BYTES) : 0;
    for (const Elf64_Phdr *next = module->headers; next < module->headers + module->header_count; next++)
        if (next->p_type == PT_LOAD && (next->p_flags & PF_X) && address - module->bias - next->p_vaddr < next->p_memsz)
            return next;
    return NULL;
}

/* The loader cannot be asked: it is guest code, and runs a library's resolvers before it lists the library. */
static const Elf64_Phdr *find_segment(uintptr_t address, struct module *module) {
    const struct range *code = range_at(address);
    for (const struct range *range = code; range >= machine()->ranges && code - range < SEGMENT_LIMIT; range--) {
        /* A file's first page is read-only, and may follow other read-only memory with no break. */
        if (!(range->flags & PROT_READ) || (range->flags & PROT_WRITE))
            continue;
        for (uintptr_t page = smaller(range->end, align_up(address + 1, PAGE_BYTES)); page > range->start;) {
            page -= PAGE_BYTES;
            const Elf64_Phdr *segment = kernel_can_read(page, 1) ? segment_at(address, page, module) : NULL;
            if (segment)
                return segment;
        }
    }
    return NULL;
}

const struct range *scan_code_at(uintptr_t address) {
    const struct range *range = range_at(address);
    struct module module;
    if (range->flags & PROT_WRITE)
        refuse("code that is writable, and so cannot be scanned", address, NULL);
    const Elf64_Phdr *segment = find_segment(address, &module);
    if (!segment)
        refuse("generated code, which cannot be scanned", address, NULL);
    size_t count = function_count(&module);
    if (!count)
        refuse("a file with no unwind table, which cannot be scanned", address, &module);
    uintptr_t first = module.bias + segment->p_vaddr;
    uintptr_t start = larger(range->start, align_down(first, PAGE_BYTES));
    uintptr_t end = smaller(range->end, align_up(first + segment->p_memsz, PAGE_BYTES));
    for (size_t index = 0; index < count; index++) {
        struct function function = function_at_index(&module, index);
        const struct range *home =
            function.start < end && function.start + function.size > start ? range_at(function.start) : NULL;
        if (home && (home->flags & PROT_READ))
            scan_function(&module, function.start, smaller(function.start + function.size, end));
    }
    ranges_change(start, end, 0, RANGE_SCANNED);
    return range_at(address);
}
