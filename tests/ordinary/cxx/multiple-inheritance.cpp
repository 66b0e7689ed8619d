// An object with several vtable pointers is called, cross-cast and deleted through each of its bases.
// RUN: %same-as-plain
#include "ordinary.h"
#include <typeinfo>

struct Reader {
    virtual ~Reader() { puts("~Reader"); }
    virtual int read() = 0;
};
struct Counted {
    int count = 5;
};
struct Writer {
    virtual ~Writer() { puts("~Writer"); }
    virtual int write(job by_value) = 0;
    virtual Writer *clone() const = 0;
};
struct Channel : Reader, Counted, Writer {
    int read() override { return count; }
    int write(job by_value) override { return count += run_job(&by_value); }
    Channel *clone() const override { return new Channel(*this); }
};

NOINLINE void use(Writer *writer) {
    printf("%d\n", writer->write({"", square, 3}));
    Writer *copy = writer->clone();
    Reader *reader = dynamic_cast<Reader *>(copy);
    printf("%d %s %d\n", reader->read(), typeid(*copy).name(), dynamic_cast<void *>(copy) == reader);
    delete reader;
    delete writer;
}

int main() {
    use(new Channel);
}
