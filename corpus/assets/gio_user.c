/* gio_user LIBGIO: uses classes that another build of libgio derives from the GObject that this is linked with. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Declared here, since the headers exist only where GLib has been built. */
void g_object_unref(void *object);
void g_object_set(void *object, const char *name, ...);
void g_free(void *memory);
char *g_strdup(const char *text);
unsigned long g_signal_connect_data(void *object, const char *signal, void (*handler)(void), void *data,
                                    void (*release)(void *, void *), int flags);

static void *libgio;
static int notified;

static void *named(const char *name) {
    void *function = dlsym(libgio, name);
    if (!function) {
        puts(dlerror());
        exit(1);
    }
    return function;
}

static void count_notification(void) {
    notified++;
}

static int read_one_stream(void) {
    void *(*new_memory)(const void *, long, void (*)(void *)) = named("g_memory_input_stream_new_from_data");
    void *(*new_lines)(void *) = named("g_data_input_stream_new");
    char *(*read_line)(void *, size_t *, void *, void *) = named("g_data_input_stream_read_line");
    void *memory = new_memory(g_strdup("first\nsecond\n"), -1, g_free);
    void *lines = new_lines(memory);
    g_signal_connect_data(lines, "notify::buffer-size", count_notification, NULL, NULL, 0);
    g_object_set(lines, "buffer-size", 4, NULL);
    char *line = read_line(lines, NULL, NULL, NULL);
    int is_right = line && strcmp(line, "first") == 0;
    g_free(line);
    g_object_unref(lines);
    g_object_unref(memory);
    return is_right;
}

int main(int argc, char **argv) {
    Dl_info place;
    libgio = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!libgio || !dladdr(named("g_object_unref"), &place))
        return 1;
    printf("GObject is in %s\n", place.dli_fname);
    g_object_unref(((void *(*)(void))named("g_memory_input_stream_new"))());
    int count = 0;
    for (int round = 0; round < 100; round++)
        count += read_one_stream();
    printf("read %d streams, with %d notifications\n", count, notified);
    return 0;
}
