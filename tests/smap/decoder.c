// The scan's decoder gives each instruction of libc and libm the length that binutils does.
// RUN: %plain -O1 -I%S/../../runtime %s %S/../../runtime/isolation/smap/decode.c -o %t
// RUN: objdump -d --insn-width=15 $(%plain -print-file-name=libc.so.6) $(%plain -print-file-name=libm.so.6) | %t
#include "Inputs/checks.h"

#include "../../runtime/isolation/smap/decode.h"

enum { FWAIT = 0x9b };

int main(void) {
    long count = 0;
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        char *next = strchr(line, '\t');
        if (!next || !strchr(next + 1, '\t') || strstr(line, "(bad)") || strstr(line, ".byte"))
            continue;
        uint8_t bytes[16] = {0};
        size_t size = 0;
        for (next++; *next != ' ' && *next != '\t'; next += 3)
            bytes[size++] = (uint8_t)strtoul(next, NULL, 16);
        // objdump shows fwait as part of the next instruction.
        size_t skipped = size > 1 && bytes[0] == FWAIT;
        struct instruction instruction;
        if (!decode_instruction(bytes + skipped, sizeof bytes - skipped, &instruction) ||
            instruction.size != size - skipped ||
            decode_instruction(bytes + skipped, size - skipped - 1, &instruction)) {
            fputs(line, stderr);
            return 1;
        }
        count++;
    }
    EXPECT(count > 100000);
}
