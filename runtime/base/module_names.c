#include "base/module_names.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/kernel.h"

RO_AFTER_START static char executable[PATH_MAX];

static bool read_link(const char *link, char path[PATH_MAX]) {
    static const char deleted[] = " (deleted)";
    long length = KERNEL_CALL(SYS_readlink, link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = 0;
    long without_mark = length - (long)strlen(deleted);
    if (without_mark > 0 && strcmp(path + without_mark, deleted) == 0)
        path[without_mark] = 0;
    return length > 0;
}

/* Unlike /proc/self/exe, this also finds a library, and a program that was given to the loader as an argument. */
static bool find_mapped_file(const struct module *module, char path[PATH_MAX]) {
    const Elf64_Phdr *first = module_header(module, PT_LOAD);
    uintptr_t start = module->bias + first->p_vaddr;
    TEXT(link, 64);
    text_add(&link, "/proc/self/map_files/");
    text_add_hex_digits(&link, align_down(start, PAGE_BYTES));
    text_add(&link, "-");
    text_add_hex_digits(&link, align_up(start + first->p_filesz, PAGE_BYTES));
    return read_link(link.bytes, path);
}

static bool find_path(const struct module *module, char path[PATH_MAX]) {
    return find_mapped_file(module, path) || (!*module->path && read_link("/proc/self/exe", path));
}

void remember_executable(void) {
    struct module program = main_module();
    find_path(&program, executable);
}

const char *module_path(const struct module *module) {
    static char path[PATH_MAX];
    if (*module->path == '/')
        return module->path;
    if (!*module->path && *executable)
        return executable;
    if (find_path(module, path))
        return path;
    return *module->path ? module->path : (const char *)getauxval(AT_EXECFN) ?: "";
}

const char *module_file_name(const struct module *module) {
    const char *path = *module->path ? module->path : *executable ? executable : program_invocation_short_name;
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const Elf64_Nhdr *find_build_id(uintptr_t next, size_t size, size_t alignment) {
    for (uintptr_t end = next + size; next + sizeof(Elf64_Nhdr) <= end;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)next;
        next = align_up((uintptr_t)(note + 1) + note->n_namesz, alignment) + note->n_descsz;
        if (next <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            return note;
        next = align_up(next, alignment);
    }
    return NULL;
}

void add_build_id(struct text *text, const struct module *module) {
    for (const Elf64_Phdr *header = module->headers; header < module->headers + module->header_count; header++) {
        uintptr_t start = module->bias + header->p_vaddr;
        if (header->p_type != PT_NOTE || !module_contains(module, start))
            continue;
        const Elf64_Nhdr *note = find_build_id(start, header->p_memsz, header->p_align == 8 ? 8 : 4);
        if (!note || note->n_descsz > BUILD_ID_LIMIT)
            continue;
        const uint8_t *bytes = (const uint8_t *)(note + 1) + sizeof ELF_NOTE_GNU;
        for (size_t index = 0; index < note->n_descsz; index++) {
            text_add_hex_digits(text, bytes[index] >> 4);
            text_add_hex_digits(text, bytes[index] & 15);
        }
        return;
    }
}
