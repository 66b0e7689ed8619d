/* A FILE stays in libc's memory, with its buffer. Untrusted code has only its address, as a handle. */
#include <stdio.h>
#include <string.h>

#include "base/own_memory.h"
#include "private/handles.h"
#include "private/libc/serve.h"
#include "private/libc/start.h"

LIBC_VARIABLE(stdin);
LIBC_VARIABLE(stdout);
LIBC_VARIABLE(stderr);

static void publish(struct bailey_private_variable *variable, FILE *stream) {
    *(FILE **)place_variable(variable, sizeof(FILE *)) = stream;
    add_handle(STREAM_HANDLE, stream);
}

void start_streams(void) {
    publish(&stdin_variable, stdin);
    publish(&stdout_variable, stdout);
    publish(&stderr_variable, stderr);
}

/* Any process's memory is refused, since a relative by fork has the same secrets. */
FILE *serve_fopen(const char *path, const char *mode) {
    FILE *stream = fopen(path, mode);
    if (!stream || !is_some_memory(fileno(stream)))
        return stream;
    fclose(stream);
    return null_for(EACCES);
}

FILE *serve_freopen(const char *path, const char *mode, FILE *stream) {
    flockfile(stream);
    FILE *result = freopen(path, mode, stream);
    /* Reopening "" fails, which is the only way to leave the stream closed but not freed. */
    if (result && is_some_memory(fileno(result)) && !freopen("", "r", stream))
        result = null_for(EACCES);
    funlockfile(stream);
    return result;
}

/* A buffer from libc's heap would show what was there before. */
FILE *serve_fmemopen(void *buffer, size_t size, const char *mode) {
    void *own = buffer ? NULL : heap_allocate_zeroed(IS_PUBLIC, size);
    if (!buffer && !own)
        return null_for(ENOMEM);
    FILE *stream = fmemopen(buffer ?: own, size, mode);
    if (!stream) {
        heap_release(own);
        return NULL;
    }
    add_handle(STREAM_HANDLE, stream);
    *handle_attachment(STREAM_HANDLE, stream) = own;
    return stream;
}

static int close_stream(FILE *stream, int (*close)(FILE *)) {
    void **attachment = handle_attachment(STREAM_HANDLE, stream);
    /* The buffer is freed last, since closing may still write to it. */
    void *buffer = attachment ? __atomic_exchange_n(attachment, NULL, __ATOMIC_ACQ_REL) : NULL;
    if (!remove_handle(STREAM_HANDLE, stream))
        refuse("was given a handle that is not open");
    int result = close(stream);
    heap_release(buffer);
    return result;
}

/* libc's own stdout is closed but never freed, and programs still flush it at exit. */
int serve_fclose(FILE *stream) {
    extern FILE _IO_2_1_stdin_, _IO_2_1_stdout_, _IO_2_1_stderr_; // NOLINT(misc-non-copyable-objects)
    bool is_static = stream == &_IO_2_1_stdin_ || stream == &_IO_2_1_stdout_ || stream == &_IO_2_1_stderr_;
    return is_static ? fclose(stream) : close_stream(stream, fclose);
}

int serve_pclose(FILE *stream) {
    return close_stream(stream, pclose);
}

/* The caller's buffer is not used, as C allows: trusted code may write to the same stream. */
int serve_setvbuf(FILE *stream, const char *buffer, int mode, size_t size) {
    (void)buffer;
    return setvbuf(stream, NULL, mode, size);
}

void serve_setbuf(FILE *stream, const char *buffer) {
    serve_setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, BUFSIZ);
}

ssize_t serve_getdelim(char **line, size_t *capacity, int delimiter, FILE *stream) {
    if (!line || !capacity)
        return failure(EINVAL);
    FREED char *read = NULL;
    size_t read_capacity = 0;
    ssize_t length = getdelim(&read, &read_capacity, delimiter, stream);
    if (length < 0)
        return length;
    size_t size = (size_t)length + 1;
    char *block = READ_ONCE(*line);
    if (!block || *capacity < size) {
        char *larger = heap_allocate(IS_PUBLIC, size + (size / 2));
        if (!larger)
            return failure(ENOMEM);
        heap_release(block);
        *line = block = larger;
        *capacity = heap_block_size(block);
    }
    memcpy(writable(block, size), read, size);
    return length;
}

ssize_t serve_getline(char **line, size_t *capacity, FILE *stream) {
    return serve_getdelim(line, capacity, '\n', stream);
}
