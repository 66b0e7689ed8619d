#include "passes/Summary.h"

#include "common/GuardMode.h"
#include "passes/Support.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

using namespace llvm;

namespace bailey {
namespace {

constexpr StringLiteral relaxedPlaces = "bailey.relaxed";
constexpr StringLiteral unprotectedPlaces = "bailey.unprotected";

// The member, variable or struct that the place is about. A site has it as an ignore list entry, or as the name of
// checked data.
StringRef fieldAt(const Site &site, StringRef reason) {
    StringRef entry = site.ignoreEntry;
    bool isField = reason.starts_with("data-") || entry.consume_front("field:") || entry.consume_front("global:") ||
                   entry.consume_front("type:");
    return isField ? entry : "";
}

void note(Module &module, StringRef list, const Site &site, StringRef reason, StringRef name) {
    json::Object place{
        {"function", asUtf8(site.function)}, {"file", asUtf8(site.file)}, {"line", site.line}, {"reason", reason}};
    bool isCall = reason == "foreign-call";
    if (isCall)
        place["callee"] = asUtf8(name);
    if (StringRef field = isCall || name.empty() ? fieldAt(site, reason) : name; !field.empty())
        place["field"] = asUtf8(field);
    std::string text;
    raw_string_ostream(text) << json::Value(std::move(place));
    module.getOrInsertNamedMetadata(list)->addOperand(
        MDNode::get(module.getContext(), MDString::get(module.getContext(), text)));
}

void takePlaces(Module &module, StringRef list, json::OStream &out) {
    for (StringRef place : takeList(module, list))
        out.rawValue(place);
}

} // namespace

std::string asUtf8(StringRef text) {
    return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

// Only assembly can make a section that is not loaded.
void emitSummarySection(Module &module, StringRef section, StringRef json) {
    std::string assembly = (".pushsection " + section + ",\"\",@progbits\n.ascii \"").str();
    for (unsigned char byte : json.str() + "\n") {
        if (isPrint(static_cast<char>(byte)) && byte != '"' && byte != '\\')
            assembly += static_cast<char>(byte);
        else
            assembly += {'\\', hexdigit(byte >> 6), hexdigit((byte >> 3) & 7), hexdigit(byte & 7)};
    }
    module.appendModuleInlineAsm(assembly + "\"\n.popsection");
}

void noteRelaxed(Module &module, const Site &site, StringRef reason, StringRef name) {
    note(module, relaxedPlaces, site, reason, name);
}

void noteUnprotected(Module &module, const Site &site, StringRef reason) {
    note(module, unprotectedPlaces, site, reason, {});
}

void emitSummary(Module &module, const Counts &counts, bool exactReturns) {
    std::string text;
    raw_string_ostream stream(text);
    json::OStream out(stream);
    out.object([&] {
        out.attribute("format", 1);
        out.attribute("source", asUtf8(module.getSourceFileName()));
        out.attribute("returns", exactReturns ? "exact" : "split");
        out.attribute("guard", guard::nameOf(guard::modeOf(module)));
        out.attribute("functions", counts.functions);
        out.attribute("split_frames", counts.splitFrames);
        out.attribute("checked_returns", counts.checkedReturns);
        out.attribute("exact_checks", counts.exactChecks);
        out.attribute("relaxed_checks", counts.relaxedChecks);
        out.attribute("vtable_checks", counts.vtableChecks);
        out.attribute("jump_buffer_checks", counts.jumpBufferChecks);
        out.attribute("data_checks", counts.dataChecks);
        out.attribute("guard_checks", counts.guardChecks);
        out.attributeArray("relaxed", [&] { takePlaces(module, relaxedPlaces, out); });
        out.attributeArray("unprotected", [&] { takePlaces(module, unprotectedPlaces, out); });
    });
    emitSummarySection(module, ".bailey.summary", text);
}

} // namespace bailey
