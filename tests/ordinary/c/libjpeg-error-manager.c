// libjpeg fills its error and memory managers. The program overrides one slot, calls others, and leaves by longjmp.
// RUN: %same-as-plain -ljpeg
#include "ordinary.h"
#include <jpeglib.h>
#include <setjmp.h>

struct errors {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
};

static void on_error(j_common_ptr info) {
    char message[JMSG_LENGTH_MAX];
    (*info->err->format_message)(info, message);
    puts(message);
    longjmp(((struct errors *)info->err)->escape, 1);
}

NOINLINE void decode(const unsigned char *bytes, size_t size) {
    struct jpeg_decompress_struct info;
    struct errors errors;
    info.err = jpeg_std_error(&errors.manager);
    errors.manager.error_exit = on_error;
    if (setjmp(errors.escape) == 0) {
        jpeg_create_decompress(&info);
        JSAMPARRAY rows = (*info.mem->alloc_sarray)((j_common_ptr)&info, JPOOL_IMAGE, 64, 1);
        REQUIRE(rows);
        jpeg_mem_src(&info, bytes, size);
        info.src->skip_input_data(&info, 1);
        jpeg_read_header(&info, TRUE);
    }
    errors.manager.reset_error_mgr((j_common_ptr)&info);
    jpeg_destroy_decompress(&info);
}

int main(void) {
    decode((const unsigned char *)"not a picture", 13);
    decode((const unsigned char *)"x\xff\xd8\xff\xd9", 5);
    return 0;
}
