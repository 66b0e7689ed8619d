/* Untrusted, like the rest of nginx. */
#include "ngx_private.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TLS_RECORD_BYTES = 16384 };

char **environ;

int ngx_refused(void) {
    errno = EPERM;
    return -1;
}

ssize_t ngx_tls_recv(int descriptor, void *bytes, size_t size, int flags) {
    return flags ? ngx_refused() : tls_recv(descriptor, bytes, size);
}

ssize_t ngx_tls_send(int descriptor, const void *bytes, size_t size, int flags) {
    return flags ? ngx_refused() : tls_send(descriptor, bytes, size);
}

/* Small buffers are gathered into one record. A short count makes nginx wait, so this goes on until TLS must. */
ssize_t ngx_tls_writev(int descriptor, const struct iovec *vector, int count) {
    const struct iovec *end = vector + count;
    ssize_t done = 0;
    for (size_t offset = 0; vector < end;) {
        char record[TLS_RECORD_BYTES];
        size_t size = 0;
        while (vector < end && size < sizeof record) {
            size_t left = vector->iov_len - offset;
            size_t piece = left < sizeof record - size ? left : sizeof record - size;
            memcpy(record + size, (char *)vector->iov_base + offset, piece);
            size += piece;
            offset = piece == left ? 0 : offset + piece;
            vector += piece == left;
        }
        for (ssize_t sent = 0, part; sent < (ssize_t)size; sent += part, done += part) {
            part = tls_send(descriptor, record + sent, size - sent);
            if (part < 0)
                return done ?: part;
        }
    }
    return done;
}

/* A line of a log is public: the time, and the encrypted entry. */
ssize_t ngx_write_encrypted(int descriptor, const char *bytes, size_t size) {
    for (size_t done = 0; done < size; done += LARGEST_ENTRY) {
        BAILEY_PUBLIC char line[2 * LARGEST_ENTRY];
        size_t length = snprintf(line, sizeof line, "%ld ", time(NULL));
        size_t piece = size - done < LARGEST_ENTRY ? size - done : LARGEST_ENTRY;
        length += encrypt_log(bytes + done, piece, line + length, sizeof line - length - 1);
        line[length++] = '\n';
        if (write_public(descriptor, line, length) != (ssize_t)length)
            return -1;
    }
    return (ssize_t)size;
}

char **ngx_private_list(BAILEY_PUBLIC char *const *list) {
    size_t count = 0;
    while (list[count])
        count++;
    char **copy = calloc(count + 1, sizeof *copy);
    while (copy && count--)
        if (!(copy[count] = strdup(list[count])))
            copy = NULL;
    if (!copy)
        abort();
    return copy;
}
