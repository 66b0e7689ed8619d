// The program derives its own buffer and stream, so that the library's constructors and ours set the same pointers.
// RUN: %same-as-plain
// RUN: %same-as-plain -stdlib=libc++
#include "ordinary.h"
#include <ostream>
#include <sstream>

struct Shouting : std::streambuf {
    int overflow(int c) override { return putchar(c >= 'a' && c <= 'z' ? c - 32 : c); }
};

struct ShoutingStream : private Shouting, std::ostream {
    ShoutingStream() : std::ostream(this) { *this << "opened\n"; }
    ~ShoutingStream() override { *this << "closed\n"; }
};

struct LogLine : std::ostringstream {
    ~LogLine() override { puts(str().c_str()); }
};

NOINLINE void write_and_delete(std::ostream *out) {
    *out << "value " << 42 << std::endl;
    delete static_cast<std::ios_base *>(out);
}

int main() {
    for (int i = 0; i < 2; i++) {
        write_and_delete(new ShoutingStream);
        write_and_delete(new LogLine);
        write_and_delete(new std::ostringstream);
        LogLine() << "temporary " << i;
    }
}
