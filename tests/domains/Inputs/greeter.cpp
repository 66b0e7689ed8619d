// A library in C++, which needs counter.c and the C++ library.
#include <mutex>
#include <sstream>
#include <stdexcept>

extern "C" long counter_next(void *);
extern "C" thread_local int counter_own;

static std::string greeting = "a greeting that is too long to lie within its string";

extern "C" long greeter_format(void *) {
    static std::once_flag once;
    std::call_once(once, [] { greeting += '!'; });
    thread_local std::ostringstream text;
    try {
        text << greeting << 1.5 << counter_next(nullptr) << counter_own;
        throw std::runtime_error(text.str());
    } catch (const std::exception &error) {
        return std::string(error.what()).ends_with("string!1.5603201");
    }
}

extern "C" long greeter_throw(void *) {
    throw std::out_of_range("thrown");
}

extern "C" long greeter_call(long (*callback)()) {
    std::string unwound = greeting;
    return callback() + static_cast<long>(unwound.size());
}
