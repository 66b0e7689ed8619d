// Exceptions that the standard library constructs are caught, called, copied and thrown again, beside our own.
// RUN: %same-as-plain
// RUN: %same-as-plain -stdlib=libc++
// RUN: %same-as-plain -static
#include "ordinary.h"
#include <new>
#include <stdexcept>
#include <string>
#include <system_error>

struct ParseError : std::runtime_error {
    using std::runtime_error::runtime_error;
    const char *what() const noexcept override { return "parse error"; }
};

size_t too_much = SIZE_MAX / 2;
void *sink;

NOINLINE void fail(int way) {
    if (way == 0)
        std::string().at(3) = 'x';
    if (way == 1)
        throw ParseError("ours");
    if (way == 2)
        sink = operator new(too_much);
    if (way == 3)
        throw std::system_error(std::make_error_code(std::errc::timed_out));
    std::stoi("not a number");
}

NOINLINE void show(const std::exception &error) {
    puts(error.what());
}

int main() {
    for (int way = 0; way < 5; way++) {
        std::exception_ptr kept;
        try {
            fail(way);
        } catch (const std::exception &error) {
            show(error);
            kept = std::current_exception();
        }
        try {
            std::rethrow_exception(kept);
        } catch (const std::system_error &error) {
            puts(error.code().category().name());
        } catch (std::runtime_error sliced) {
            show(sliced);
        } catch (...) {
            puts("something else");
        }
    }
}
