/* What an instance gets in place of libc's functions that would tie its state to the process or the thread. All but the
 * unwinder's run inside the domain, with its rights. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "domain/instance_locales.h"
#include "domain/statics.h"
#include "domain/system_calls.h"
#include "process/loader.h"

#ifdef BAILEY_STATIC
bool stands_in_for_import(uintptr_t function) {
    (void)function;
    return false;
}
#else

struct thread_local_name {
    uintptr_t file, offset;
};
void *__tls_get_addr(struct thread_local_name *name);

/* For an instance's own variables the file's number is an address. Old compilers leave the stack misaligned here. */
static __attribute__((force_align_arg_pointer)) void *find_thread_local(struct thread_local_name *name) {
    return LIKELY(is_in_domain_zone(name->file)) ? (void *)(name->file + name->offset) : __tls_get_addr(name);
}

/* An instance is discarded whole, so none of its destructors or handlers ever runs. */
static int register_nothing(void) {
    return 0;
}

static int create_key(pthread_key_t *key, void (*destructor)(void *)) {
    (void)destructor;
    for (pthread_key_t index = 0; index < KEY_LIMIT; index++) {
        if (!statics()->has_key[index]) {
            statics()->has_key[index] = true;
            statics()->key_values[index] = NULL;
            *key = index;
            return 0;
        }
    }
    return EAGAIN;
}

static bool is_key(pthread_key_t key) {
    return key < KEY_LIMIT && statics()->has_key[key];
}

static int delete_key(pthread_key_t key) {
    if (!is_key(key))
        return EINVAL;
    statics()->has_key[key] = false;
    return 0;
}

static const void *get_specific(pthread_key_t key) {
    return is_key(key) ? statics()->key_values[key] : NULL;
}

static int set_specific(pthread_key_t key, const void *value) {
    if (!is_key(key))
        return EINVAL;
    statics()->key_values[key] = value;
    return 0;
}

/* Libraries warn on stderr, whose FILE a domain cannot write. It has no buffer, so its descriptor does as well. */

static size_t write_items(const void *items, size_t size, size_t count, FILE *stream) {
    if (stream != stderr)
        return fwrite(items, size, count, stream);
    size_t done = 0;
    for (ssize_t more = 1; done < size * count && more > 0; done += more > 0 ? more : 0)
        more = domain_system_call(
            SYS_write, (const long[6]){fileno(stream), (long)items + (long)done, (long)((size * count) - done)});
    return size ? done / size : 0;
}

static int put_string(const char *text, FILE *stream) {
    return write_items(text, 1, strlen(text), stream) == strlen(text) ? 1 : EOF;
}

static int put_character(int character, FILE *stream) {
    return write_items(&(char){(char)character}, 1, 1, stream) ? (unsigned char)character : EOF;
}

static int flush(FILE *stream) {
    return stream == stderr ? 0 : fflush(stream);
}

static int print_list(FILE *stream, const char *format, va_list arguments) {
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    if (length < 0)
        return -1;
    size_t written = write_items(text, 1, length, stream);
    free(text);
    return written == (size_t)length ? length : -1;
}

static int print(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = print_list(stream, format, arguments);
    va_end(arguments);
    return length;
}

static int print_list_fortified(FILE *stream, int level, const char *format, va_list arguments) {
    (void)level;
    return print_list(stream, format, arguments);
}

static int print_fortified(FILE *stream, int level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = print_list_fortified(stream, level, format, arguments);
    va_end(arguments);
    return length;
}

/* libc keeps a list of all streams. Failing lets a library go on without an optional file. */
static FILE *refuse_stream(void) {
    errno = EPERM;
    return NULL;
}

/* An instance's unwind tables are its original's, at the same distance. */
static int find_object(void *address, struct dl_find_object *object) {
    uintptr_t shift = shift_of_instance((uintptr_t)address);
    int result = _dl_find_object((char *)address - shift, object);
    if (result == 0) {
        object->dlfo_map_start = (char *)object->dlfo_map_start + shift;
        object->dlfo_map_end = (char *)object->dlfo_map_end + shift;
        object->dlfo_eh_frame = object->dlfo_eh_frame ? (char *)object->dlfo_eh_frame + shift : NULL;
    }
    return result;
}

static const struct {
    const char *name;
    void *function;
} imports[] = {
    {"__tls_get_addr", find_thread_local},
    {"_dl_find_object", find_object},
    {"__cxa_atexit", register_nothing},
    {"__cxa_at_quick_exit", register_nothing},
    {"__cxa_thread_atexit_impl", register_nothing},
    {"__register_atfork", register_nothing},
    {"on_exit", register_nothing},
    {"pthread_key_create", create_key},
    {"pthread_key_delete", delete_key},
    {"pthread_getspecific", get_specific},
    {"pthread_setspecific", set_specific},
    {"newlocale", new_locale},
    {"__newlocale", new_locale},
    {"duplocale", copy_locale},
    {"__duplocale", copy_locale},
    {"freelocale", register_nothing},
    {"__freelocale", register_nothing},
    {"iconv_open", open_converter},
    {"iconv_close", close_converter},
    {"fopen", refuse_stream},
    {"fopen64", refuse_stream},
    {"fdopen", refuse_stream},
    {"fmemopen", refuse_stream},
    {"tmpfile", refuse_stream},
    {"tmpfile64", refuse_stream},
    {"popen", refuse_stream},
    {"fwrite", write_items},
    {"fputs", put_string},
    {"fputc", put_character},
    {"putc", put_character},
    {"fflush", flush},
    {"fprintf", print},
    {"vfprintf", print_list},
    {"__fprintf_chk", print_fortified},
    {"__vfprintf_chk", print_list_fortified},
};

uintptr_t stand_in_for_import(const char *name) {
    for (size_t index = 0; index < sizeof imports / sizeof *imports; index++)
        if (strcmp(imports[index].name, name) == 0)
            return (uintptr_t)imports[index].function;
    return 0;
}

/* Under guard only those that write nothing through their arguments may be called. */
bool stands_in_for_import(uintptr_t function) {
    return function == (uintptr_t)find_thread_local || function == (uintptr_t)register_nothing;
}

static bool rebind_unwinder(const struct module *module, const void *unused) {
    (void)unused;
    struct linkage linkage;
    if (is_system_address(module, (uintptr_t)module->headers) ||
        !linkage_containing((uintptr_t)module->headers, &linkage))
        return false;
    const struct relocations tables[] = {symbolic_relocations(module), plt_relocations(module)};
    for (const struct relocations *table = tables; table < tables + 2; table++) {
        for (const Elf64_Rela *each = table->entries; each < table->entries + table->count; each++) {
            uintptr_t slot = module->bias + each->r_offset;
            bool is_import =
                ELF64_R_TYPE(each->r_info) == R_X86_64_JUMP_SLOT || ELF64_R_TYPE(each->r_info) == R_X86_64_GLOB_DAT;
            if (is_import &&
                strcmp(linkage.names + linkage.symbols[ELF64_R_SYM(each->r_info)].st_name, "_dl_find_object") == 0 &&
                load_word(slot) != (uintptr_t)find_object)
                write_slot(module, slot, find_object);
        }
    }
    return false;
}

void introduce_instances_to_unwinders(void) {
    any_module(rebind_unwinder, NULL);
}

#endif
