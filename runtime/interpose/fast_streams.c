#include "interpose/fast_streams.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/kernel.h"
#include "base/modules.h"
#include "interpose/fast_calls.h"

#define TABLE_ENTRIES 21
/* In _flags2: the stream was opened with "c". */
#define STREAM_IS_NEVER_CANCELLED 2

/* Part of glibc's ABI, though no header declares them any more. */
extern uintptr_t _IO_file_jumps[TABLE_ENTRIES], _IO_wfile_jumps[TABLE_ENTRIES];
ssize_t _IO_file_read(FILE *stream, void *bytes, ssize_t size);
ssize_t _IO_file_write(FILE *stream, const void *bytes, ssize_t size);

static long try_fast(long number, const FILE *stream, const void *bytes, ssize_t size) {
    enum cancellation cancellation = stream->_flags2 & STREAM_IS_NEVER_CANCELLED ? NEVER_CANCELLED : CANCELLATION_POINT;
    return make_fast_call(&(struct fast_call){number, cancellation, {stream->_fileno, (long)bytes, size}},
                          (uintptr_t)_IO_file_write);
}

static ssize_t read_stream(FILE *stream, void *bytes, ssize_t size) {
    long result = try_fast(SYS_read, stream, bytes, size);
    return result == NOT_MADE ? _IO_file_read(stream, bytes, size) : result;
}

static ssize_t write_stream(FILE *stream, const char *bytes, ssize_t size) {
    ssize_t done = 0;
    while (done < size) {
        long result = try_fast(SYS_write, stream, bytes + done, size - done);
        if (result == NOT_MADE)
            return done + _IO_file_write(stream, bytes + done, size - done);
        if (result < 0) {
            stream->_flags |= _IO_ERR_SEEN;
            break;
        }
        done += result;
        if (stream->_offset >= 0)
            stream->_offset += result;
    }
    return done;
}

static void redirect(uintptr_t *table) {
    struct module libc;
    uintptr_t start = align_down((uintptr_t)table, PAGE_BYTES);
    size_t size = (uintptr_t)(table + TABLE_ENTRIES) - start;
    if (!module_containing((uintptr_t)table, &libc))
        return;
    bool is_read_only = module_has_read_only(&libc, (uintptr_t)table, TABLE_ENTRIES * WORD_BYTES);
    if (KERNEL_CALL(SYS_mprotect, start, size, PROT_READ | PROT_WRITE) < 0)
        return;
    for (uintptr_t *entry = table; entry < table + TABLE_ENTRIES; entry++) {
        if (*entry == (uintptr_t)_IO_file_read)
            *entry = (uintptr_t)read_stream;
        else if (*entry == (uintptr_t)_IO_file_write)
            *entry = (uintptr_t)write_stream;
    }
    if (is_read_only)
        KERNEL_CALL(SYS_mprotect, start, size, PROT_READ);
}

void speed_up_streams(void) {
    if (unheld_stub && interposers_are_in_effect()) {
        redirect(_IO_file_jumps);
        redirect(_IO_wfile_jumps);
    }
}
