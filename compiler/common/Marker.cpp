#include "common/Marker.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/raw_ostream.h>

namespace bailey {
namespace {

constexpr llvm::StringLiteral signature = "bailey:";

// An annotation cannot hold a zero byte as a separator, so each string carries its length.
void write(llvm::raw_ostream &out, const std::string &field) {
    out << field.size() << ' ' << field;
}

void write(llvm::raw_ostream &out, const Layout &layout) {
    out << layout.size << ' ' << layout.runs.size() << ' ';
    for (const bailey_run &run : layout.runs)
        out << run.offset << ' ' << run.count << ' ' << run.stride << ' ' << run.kind << ' ';
}

uint64_t readNumber(llvm::StringRef &text) {
    uint64_t value = 0;
    text.consumeInteger(10, value);
    text.consume_front(" ");
    return value;
}

std::string readString(llvm::StringRef &text) {
    uint64_t length = readNumber(text);
    std::string field = text.take_front(length).str();
    text = text.substr(length);
    return field;
}

Layout readLayout(llvm::StringRef &text) {
    Layout layout{readNumber(text), {}};
    for (uint64_t runs = readNumber(text); runs > 0 && !text.empty(); runs--)
        layout.runs.push_back({readNumber(text), readNumber(text), readNumber(text), readNumber(text)});
    return layout;
}

} // namespace

Site Site::forSlotAt(uint64_t offset) const {
    Site site = withoutNames();
    auto isThere = [offset](Slot slot) { return slot.offset == offset; };
    for (const Name &name : names)
        if (name.slots.empty() || llvm::any_of(name.slots.slots(), isThere))
            site.names.push_back({name.text, {}, name.isOfDestination});
    return site;
}

std::string Marker::encode() const {
    std::string text(signature);
    llvm::raw_string_ostream out(text);
    out << static_cast<unsigned>(mark) << ' ' << site.line << ' ' << sizeArguments << ' ' << sizeLimit << ' '
        << argument << ' ';
    write(out, layout);
    for (const std::string *field : {&site.function, &site.file, &site.ignoreEntry, &reason, &symbol})
        write(out, *field);
    for (const Name &name : site.names) {
        write(out, name.text);
        write(out, name.slots);
        out << name.isOfDestination << ' ';
    }
    return text;
}

std::optional<Marker> Marker::decode(llvm::StringRef text) {
    if (!text.consume_front(signature))
        return std::nullopt;
    Marker marker{static_cast<Mark>(readNumber(text))};
    marker.site.line = readNumber(text);
    marker.sizeArguments = readNumber(text);
    marker.sizeLimit = readNumber(text);
    marker.argument = readNumber(text);
    marker.layout = readLayout(text);
    for (std::string *field :
         {&marker.site.function, &marker.site.file, &marker.site.ignoreEntry, &marker.reason, &marker.symbol})
        *field = readString(text);
    for (std::string name; !(name = readString(text)).empty();)
        marker.site.names.push_back({name, readLayout(text), readNumber(text) != 0});
    return marker;
}

} // namespace bailey
