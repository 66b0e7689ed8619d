#include "common/Marker.h"

#include <llvm/Support/raw_ostream.h>

namespace bailey {

// An annotation cannot hold a zero byte as a separator, so each string carries its length.
constexpr llvm::StringLiteral signature = "bailey:";

std::string Marker::encode() const {
    std::string text(signature);
    llvm::raw_string_ostream out(text);
    out << static_cast<unsigned>(mark) << ' ' << site.line << ' ' << sizeArguments << ' ' << sizeLimit << ' '
        << argument << ' ' << layout.size << ' ' << layout.runs.size() << ' ';
    for (const bailey_run &run : layout.runs)
        out << run.offset << ' ' << run.count << ' ' << run.stride << ' ' << run.kind << ' ';
    for (const std::string *field : {&site.function, &site.file, &site.ignoreEntry, &reason, &symbol})
        out << field->size() << ' ' << *field;
    return text;
}

std::optional<Marker> Marker::decode(llvm::StringRef text) {
    if (!text.consume_front(signature))
        return std::nullopt;
    auto number = [&text] {
        uint64_t value = 0;
        text.consumeInteger(10, value);
        text.consume_front(" ");
        return value;
    };
    Marker marker{static_cast<Mark>(number())};
    marker.site.line = number();
    marker.sizeArguments = number();
    marker.sizeLimit = number();
    marker.argument = number();
    marker.layout.size = number();
    for (uint64_t runs = number(); runs > 0 && !text.empty(); runs--)
        marker.layout.runs.push_back({number(), number(), number(), number()});
    for (std::string *field :
         {&marker.site.function, &marker.site.file, &marker.site.ignoreEntry, &marker.reason, &marker.symbol}) {
        uint64_t length = number();
        *field = text.take_front(length);
        text = text.substr(length);
    }
    return marker;
}

} // namespace bailey
