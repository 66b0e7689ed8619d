#include "frontend/IgnoreList.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/MemoryBuffer.h>

namespace bailey {
namespace {

constexpr size_t sizeLimit = 1 << 20;

llvm::Expected<std::string> asUtf8(llvm::StringRef bytes) {
    llvm::ArrayRef<char> array(bytes.data(), bytes.size());
    std::string text;
    if (!llvm::hasUTF16ByteOrderMark(array))
        text = bytes;
    else if (!llvm::convertUTF16ToUTF8String(array, text))
        return llvm::createStringError("broken UTF-16 text");
    if (llvm::StringRef(text).contains('\0'))
        return llvm::createStringError("not a text file; save it as UTF-8");
    return text;
}

// Undoes what editors add, and refuses entries that would otherwise match nothing in silence.
llvm::Expected<std::string> cleaned(llvm::StringRef text) {
    std::string result;
    for (unsigned number = 1; !text.empty(); number++) {
        llvm::StringRef line = text.take_front(text.find_first_of("\r\n"));
        text = text.substr(line.size());
        if (!text.consume_front("\r\n"))
            text = text.substr(1);
        line.consume_front("\xef\xbb\xbf");
        line = line.take_front(std::min(line.find(" #"), line.find("\t#"))).trim();
        if (line.empty() || line.starts_with("#") || line.starts_with("[")) {
            result += (line + "\n").str();
            continue;
        }
        llvm::StringRef kind = line.split(':').first.trim();
        llvm::StringRef name = line.split(':').second.trim();
        if (!llvm::is_contained({"fun", "src", "global", "type", "field"}, kind) || name.empty())
            return llvm::createStringError("line " + llvm::Twine(number) +
                                           ": expected fun:, src:, global:, type: or field: and a name");
        if ((kind == "type" || kind == "field") && !name.consume_front("struct ") && !name.consume_front("union "))
            name.consume_front("class ");
        result += (kind + ":" + name + "\n").str();
    }
    return result;
}

} // namespace

llvm::Error IgnoreList::add(llvm::StringRef path) {
    auto file = llvm::MemoryBuffer::getFile(path);
    if (!file)
        return llvm::createStringError(file.getError().message());
    if ((*file)->getBufferSize() > sizeLimit)
        return llvm::createStringError("larger than the limit of 1 MiB");
    llvm::Expected<std::string> text = asUtf8((*file)->getBuffer());
    if (text)
        text = cleaned(std::string(*text));
    if (!text)
        return text.takeError();
    std::string error;
    auto list = llvm::SpecialCaseList::create(llvm::MemoryBuffer::getMemBufferCopy(*text).get(), error);
    if (!list)
        return llvm::createStringError(error);
    lists.push_back(std::move(list));
    return llvm::Error::success();
}

bool IgnoreList::contains(llvm::StringRef kind, llvm::StringRef name, llvm::StringRef category) const {
    if (name.empty() ||
        llvm::none_of(lists, [&](const auto &list) { return list->inSection("bailey", kind, name, category); }))
        return false;
    found.insert(nameFor(kind, name, category));
    return true;
}

std::string IgnoreList::nameFor(llvm::StringRef kind, llvm::StringRef name, llvm::StringRef category) {
    return (kind + (category.empty() ? "" : "=") + category + ":" + name).str();
}

std::string IgnoreList::entryFor(llvm::StringRef kind, llvm::StringRef name) {
    std::string entry = (kind + ":").str();
    for (char letter : name) {
        // A question mark matches any one byte, and needs no escape in a report.
        bool special = llvm::StringRef("\\[]{}*=#").contains(letter) || !llvm::isPrint(letter);
        entry += special ? '?' : letter;
    }
    return entry;
}

} // namespace bailey
