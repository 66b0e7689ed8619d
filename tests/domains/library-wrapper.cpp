// <bailey/library.hpp>
// RUN: %bailey-cxx -std=c++17 -Wall -Wextra -Wpedantic -Werror -O2 -I%support %s -o %t && %on-keys %t
// RUN: not %bailey-cxx -fsyntax-only -DMISUSE -I%support %s 2>&1 | FileCheck %s
#include "ordinary.h"

#include <bailey/library.hpp>
#include <jansson.h>
#include <zlib.h>

namespace {

void buffers_go_in_and_out(unsigned flags) {
    bailey::domain zlib(flags);
    auto pack = BAILEY_FUNCTION(zlib, "libz.so.1", compress);
    auto unpack = BAILEY_FUNCTION(zlib, "libz.so.1", uncompress);
    const std::vector<Bytef> text(10000, 'a');
    std::vector<Bytef> packed(100), unpacked(text.size(), 'b');
    bailey::unchecked<uLongf> size(packed.size());
    REQUIRE(pack(bailey::out(packed), bailey::in_out(size), text.data(), text.size()).value() == Z_OK);
    REQUIRE(!size.at_most(5) && size.between(6, 100));
    packed.resize(size.at_most(packed.size()).value());

    size = bailey::unchecked<uLongf>(unpacked.size());
    REQUIRE(!unpack(bailey::out(unpacked), bailey::in_out(size), reinterpret_cast<Bytef *>(64), 50));
    REQUIRE(unpacked[0] == 'b' && size == unpacked.size());
    REQUIRE(*unpack(bailey::out(unpacked), bailey::in_out(size), packed.data(), packed.size()) == Z_OK &&
            unpacked == text);
#ifdef MISUSE
    uLongf plain = 0;
    // CHECK: a single length, pointer or struct comes back as a bailey::unchecked
    unpack(bailey::out(unpacked), bailey::in_out(plain), packed.data(), packed.size());
    // CHECK: no known conversion from 'bailey::unchecked<uLongf>'
    packed.resize(size);
#endif
}

void pointers_are_checked() {
    bailey::domain json;
    const char *library = "libjansson.so.4";
    auto load = BAILEY_FUNCTION(json, library, json_loads);
    auto get = BAILEY_FUNCTION(json, library, json_object_get);
    auto text_of = BAILEY_FUNCTION(json, library, json_string_value);
    bailey::unchecked<json_error_t> error;
    REQUIRE(!*load("\n{", 0, bailey::out(error)) && error[&json_error_t::line] == 2 &&
            !error[&json_error_t::text].empty());

    bailey::unchecked<json_t *> object = *load(R"({"name":"ada"})", 0, nullptr);
    REQUIRE(object.read().value()[&json_t::type] == JSON_OBJECT && !object.read(1000));
    bailey::unchecked<const char *> name = *text_of(*get(object, "name"));
    REQUIRE(name.string() == "ada" && name.copy(3).value()[2] == 'a' && !name.copy(5000) &&
            !name.copy(bailey::unchecked<int>(-1)));
    REQUIRE(BAILEY_FUNCTION(json, library, jansson_version_str)()->string() == JANSSON_VERSION);

    const std::string own = "the program's own";
    bailey::unchecked<const char *> forged(own.data() + 4, json.handle());
    REQUIRE(!forged.string() && !forged.copy(1) && forged.index_in(own) == 4U && !name.index_in(own));
    json.reset();
    REQUIRE(!name.string() && !object.read());
}

} // namespace

int main() {
    for (unsigned flags : {0U, BAILEY_DOMAIN_TRANSIENT, BAILEY_DOMAIN_SEALED})
        buffers_go_in_and_out(flags);
    pointers_are_checked();
}
