#include "passes/Sites.h"

#include "passes/Summary.h"
#include "passes/Support.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/xxhash.h>

using namespace llvm;

namespace bailey {
namespace {

// An encoded Marker.
constexpr StringLiteral namesAttribute = "bailey-names";

struct Item {
    bailey_site_item_kind kind;
    Constant *value; // a number, or what the item leads to
};

GlobalVariable *newSite(Module &module, Constant *strings, ArrayRef<Item> items, const Twine &name) {
    IRBuilder<> builder(module.getContext());
    SmallVector<Type *> types{strings->getType()};
    for (size_t count = items.size(); count > 0; count--)
        types.append({builder.getInt8Ty(), builder.getInt32Ty()});
    types.push_back(builder.getInt8Ty());
    StructType *type = StructType::get(module.getContext(), types, /*isPacked=*/true);
    GlobalVariable *site = newConstant(module, Constant::getNullValue(type), name, Align(1));
    site->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
    SmallVector<Constant *> fields{strings};
    for (auto [kind, value] : items)
        fields.append({builder.getInt8(kind), isa<ConstantInt>(value) ? value : distanceBetween(site, value)});
    fields.push_back(builder.getInt8(BAILEY_ITEM_END));
    site->setInitializer(ConstantStruct::get(type, fields));
    return site;
}

// The linker keeps one copy of each.
Constant *stringFor(Module &module, const Name &name) {
    std::string symbol = "bailey.name." + utohexstr(xxh3_64bits(name.text));
    if (GlobalVariable *known = module.getNamedGlobal(symbol))
        return known;
    GlobalVariable *string =
        newConstant(module, ConstantDataArray::getString(module.getContext(), name.text), symbol, Align(1));
    string->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
    string->setSection(BAILEY_NAMES_SECTION);
    return string;
}

// Clang numbers unnamed types as it mangles them, so the front end may have had another number.
std::string withoutTypeNumbers(StringRef symbol) {
    std::string plain;
    for (size_t at = 0; (at = symbol.find("$_")) != StringRef::npos;) {
        plain += (symbol.take_front(at).rtrim("0123456789") + "$").str();
        symbol = symbol.drop_front(at + 2).ltrim("0123456789");
    }
    return plain + symbol.str();
}

// A site's items mention the site itself.
bool isUsedOutside(const Value &value, const GlobalVariable &owner) {
    return any_of(value.users(), [&](const User *user) {
        return user != &owner && (!isa<Constant>(user) || isa<GlobalValue>(user) || isUsedOutside(*user, owner));
    });
}

void noteMatched(Module &module, const Names &names) {
    std::string strings(1, '\0');
    for (const Name &name : names)
        strings += name.text + '\0';
    emitSummarySection(module, BAILEY_MATCHED_SECTION, strings);
}

} // namespace

Constant *Descriptions::of(const Site &site) {
    std::string strings = site.function + '\0' + site.file + '\0' + std::to_string(site.line) + '\0' + site.ignoreEntry;
    if (site.names.empty())
        return of(strings + '\0');
    std::vector<std::pair<unsigned, Constant *>> key;
    SmallVector<Item> items;
    for (const Name &name : site.names) {
        if (!name.slots.empty())
            items.push_back({BAILEY_ITEM_SLOTS, of(name.slots)});
        items.push_back({name.isOfDestination ? BAILEY_ITEM_DESTINATION : BAILEY_ITEM_NAME, stringFor(module, name)});
    }
    for (int32_t offset : site.methods)
        items.push_back({BAILEY_ITEM_METHOD, ConstantInt::getSigned(Type::getInt32Ty(module.getContext()), offset)});
    for (auto [kind, value] : items)
        key.emplace_back(kind, value);
    GlobalVariable *&known = sites[{strings, key}];
    if (!known)
        known = newSite(module, ConstantDataArray::getString(module.getContext(), strings), items, "bailey.site");
    return known;
}

void takeUnitNotes(Module &module) {
    std::string others;
    StringMap<std::string> exact;
    StringMap<std::string> unnumbered;
    Names matched;
    for (StringRef rest = module.getModuleInlineAsm(), line; !rest.empty();) {
        std::tie(line, rest) = rest.split('\n');
        std::string text = line.starts_with(unitNotePrefix) ? fromHex(line.drop_front(unitNotePrefix.size())) : "";
        std::optional<Marker> marker = Marker::decode(text);
        if (!marker) {
            others += (line + "\n").str();
        } else if (marker->mark == Mark::MatchedNames) {
            matched = marker->site.names;
        } else {
            exact[marker->symbol] = text;
            if (StringRef(marker->symbol).contains("$_"))
                unnumbered[withoutTypeNumbers(marker->symbol)] = text;
        }
    }
    module.setModuleInlineAsm(others);
    if (!matched.empty())
        noteMatched(module, matched);
    for (Function &function : module) {
        // An outlined region is a function of its own. Any other suffix marks a version of the function.
        if (function.isDeclaration() || symbolOf(function).contains("omp_outlined"))
            continue;
        StringRef symbol =
            exact.contains(symbolOf(function)) ? symbolOf(function) : symbolOf(function).split('.').first;
        std::string text = exact.contains(symbol) ? exact[symbol] : unnumbered.lookup(withoutTypeNumbers(symbol));
        if (!text.empty())
            function.addFnAttr(namesAttribute, text);
    }
}

Names namesOf(const Function &function, StringRef category) {
    std::optional<Marker> marker = Marker::decode(function.getFnAttribute(namesAttribute).getValueAsString());
    Names names = marker ? marker->site.names : Names();
    if (!category.empty())
        for (Name &name : names)
            name.text.insert(name.text.find(':'), ("=" + category).str());
    return names;
}

void dropNames(Function &function) {
    function.removeFnAttr(namesAttribute);
}

bool mergeSites(CallInst &kept, const CallInst &dropped) {
    Use &operand = kept.getArgOperandUse(kept.arg_size() - 1);
    Value *later = dropped.getArgOperand(dropped.arg_size() - 1);
    auto *first = dyn_cast<GlobalVariable>(operand.get());
    auto *second = dyn_cast<GlobalVariable>(later);
    // Nothing relaxes a site that has no items.
    if (operand.get() == later || (first && !isa<ConstantStruct>(first->getInitializer())))
        return true;
    if (!first || !second)
        return false;
    Module &module = *kept.getModule();
    std::string name = "bailey.site." + utohexstr(xxh3_64bits((first->getName() + " " + second->getName()).str()));
    GlobalVariable *both = module.getNamedGlobal(name);
    operand.set(both ? both
                     : newSite(module, first->getInitializer()->getAggregateElement(0U),
                               {{BAILEY_ITEM_PART, first}, {BAILEY_ITEM_PART, second}}, name));
    return true;
}

// Backwards, since each refers only to older ones.
void removeUnusedDescriptions(Module &module) {
    SmallVector<GlobalVariable *> variables(make_pointer_range(module.globals()));
    for (GlobalVariable *variable : reverse(variables)) {
        StringRef name = variable->getName();
        bool isOurs =
            name.starts_with("bailey.data") || name.starts_with("bailey.site") || name.starts_with("bailey.name");
        if (!isOurs || !variable->hasPrivateLinkage() || isUsedOutside(*variable, *variable))
            continue;
        variable->setInitializer(nullptr);
        variable->removeDeadConstantUsers();
        variable->eraseFromParent();
    }
}

} // namespace bailey
