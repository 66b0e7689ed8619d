#include "frontend/SlotTypes.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/RecordLayout.h>

using namespace clang;

namespace bailey {
namespace {

// Inline storage for a callable is a few words. Larger byte arrays are buffers.
constexpr uint64_t largestInlineStorage = 256;

// Tells the inline storage of std::function or std::any from that of std::string.
bool isStorageForObjects(const FieldDecl *bytes) {
    const RecordDecl *owner = bytes->getParent();
    if (bytes->hasAttr<AlignedAttr>() || owner->hasAttr<AlignedAttr>())
        return true;
    const Type *element = bytes->getType()->getBaseElementTypeUnsafe();
    bool isText =
        element->isSpecificBuiltinType(BuiltinType::Char_S) || element->isSpecificBuiltinType(BuiltinType::Char_U);
    return owner->isUnion() && (!isText || llvm::any_of(owner->fields(), [](const FieldDecl *other) {
               return other->getType()->isRecordType() || other->getType()->isPointerType();
           }));
}

// A struct that is only an array of words is how programs name a size, to copy anything of that size.
bool isBlockOfWords(const ASTContext &context, const FieldDecl *field) {
    QualType element = context.getBaseElementType(field->getType());
    return field->getType()->isConstantArrayType() && llvm::hasSingleElement(field->getParent()->fields()) &&
           (element->isVoidPointerType() || isWord(context, element)) && sizeOf(context, field->getType()) != 0;
}

Layout asHidden(const Layout &layout) {
    Layout hidden = layout.only({BAILEY_SLOT_FUNCTION, BAILEY_SLOT_MEMBER_POINTER, BAILEY_SLOT_HIDDEN});
    for (bailey_run &run : hidden.runs)
        run.kind = BAILEY_SLOT_HIDDEN;
    return hidden;
}

} // namespace

bool isFunctionPointer(QualType type) {
    return !type.isNull() && type->isFunctionPointerType();
}

bool isMemberFunctionPointer(QualType type) {
    return !type.isNull() && type->isMemberFunctionPointerType();
}

bool isJumpBuffer(const RecordDecl *record) {
    return record && record->getIdentifier() && record->getName() == "__jmp_buf_tag";
}

bool isByte(QualType type) {
    return !type.isNull() && (type->isCharType() || type->isStdByteType());
}

bool isWord(const ASTContext &context, QualType type) {
    return !type.isNull() && type->isIntegerType() && context.getTypeSize(type) == 64;
}

bool isWordOfData(const ASTContext &context, QualType type) {
    return isWord(context, type) || (type->isPointerType() && !isFunctionPointer(type));
}

uint64_t sizeOf(const ASTContext &context, QualType type) {
    return context.getTypeSizeInChars(type).getQuantity();
}

bool isEmptyClass(QualType type) {
    const CXXRecordDecl *record = type->getAsCXXRecordDecl();
    return record && record->hasDefinition() && record->isEmpty();
}

bool isLastField(const FieldDecl *field) {
    return std::next(field->getParent()->field_begin(), field->getFieldIndex() + 1) == field->getParent()->field_end();
}

// An initialiser in parentheses has no type while it is in a generic lambda.
QualType pointeeOf(QualType type) {
    bool isPointer = !type.isNull() && type->isPointerType();
    return isPointer && !type->getPointeeType().hasAddressSpace() ? type->getPointeeType() : QualType();
}

QualType targetOf(const Expr *expression) {
    return expression->isGLValue() ? expression->getType() : pointeeOf(expression->getType());
}

Layout aggregateLayout(const ASTContext &context, QualType type, llvm::function_ref<Layout(QualType)> layoutOf,
                       llvm::function_ref<Layout(const RecordDecl *)> fixedPartOf) {
    if (type->isConstantArrayType()) {
        const ConstantArrayType *array = context.getAsConstantArrayType(type);
        Layout element = layoutOf(array->getElementType());
        return element.empty() ? element : element.repeated(array->getZExtSize());
    }
    const RecordDecl *record = type->getAsRecordDecl();
    record = record ? record->getDefinition() : nullptr;
    if (!record || !record->isCompleteDefinition() || record->isInvalidDecl() || record->isDependentType())
        return {};
    Layout layout = fixedPartOf(record);
    if (const auto *cxx = dyn_cast<CXXRecordDecl>(record)) {
        for (const CXXBaseSpecifier &base : cxx->vbases()) {
            const CXXRecordDecl *part = base.getType()->getAsCXXRecordDecl()->getDefinition();
            layout.add(fixedPartOf(part), context.getASTRecordLayout(cxx).getVBaseClassOffset(part).getQuantity());
        }
    }
    return layout;
}

bool hasTrivialAbi(const RecordDecl *record) {
    const auto *cxx = dyn_cast<CXXRecordDecl>(record);
    return cxx && cxx->canPassInRegisters() && !cxx->hasTrivialDestructor();
}

std::string recordName(const RecordDecl *record) {
    const NamedDecl *named = record;
    if (!record->getIdentifier())
        named = record->getTypedefNameForAnonDecl();
    if (named)
        return named->getASTContext().getLangOpts().CPlusPlus ? named->getQualifiedNameAsString()
                                                              : named->getNameAsString();
    const auto *outer = dyn_cast<RecordDecl>(record->getLexicalDeclContext());
    return outer ? recordName(outer) : "";
}

std::string fieldName(const FieldDecl *field) {
    std::string record = recordName(field->getParent());
    return record.empty() || !field->getIdentifier() ? "" : record + "." + field->getNameAsString();
}

bool SlotTypes::isIgnored(const FieldDecl *field) const {
    return !ignored.empty() &&
           (ignored.contains("type", recordName(field->getParent())) || ignored.contains("field", fieldName(field)));
}

Names SlotTypes::memberNamesOf(QualType type) {
    if (!type->isConstantArrayType()) {
        const RecordDecl *record = type->getAsRecordDecl();
        return record && !layoutOf(type).callable().empty() ? memberNamesOf(record->getDefinition()) : Names();
    }
    const ConstantArrayType *array = context.getAsConstantArrayType(type);
    Names names = array->getZExtSize() ? memberNamesOf(array->getElementType()) : Names();
    for (Name &name : names)
        name.slots = name.slots.repeated(array->getZExtSize());
    return names;
}

Names SlotTypes::memberNamesOf(const RecordDecl *record) {
    const ASTRecordLayout &places = context.getASTRecordLayout(record);
    std::map<std::string, Layout> slotsByName;
    auto add = [&](StringRef kind, const std::string &name, const Layout &slots, uint64_t offset) {
        if (!name.empty() && !slots.empty())
            slotsByName[IgnoreList::nameFor(kind, name)].add(slots, offset);
    };
    auto addInner = [&](QualType type, uint64_t offset) {
        for (const Name &name : memberNamesOf(type))
            slotsByName[name.text].add(name.slots, offset);
    };
    if (const auto *cxx = dyn_cast<CXXRecordDecl>(record))
        for (const CXXBaseSpecifier &base : cxx->bases())
            if (!base.isVirtual())
                addInner(base.getType(), places.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity());
    // A union's slot stays for as long as any member has it.
    if (record->isUnion() && !llvm::hasSingleElement(record->fields())) {
        add("type", recordName(record), fixedPartOf(record).callable(), 0);
    } else {
        for (const FieldDecl *field : record->fields()) {
            Layout slots = fieldLayout(field).callable();
            if (slots.empty())
                continue;
            uint64_t offset = places.getFieldOffset(field->getFieldIndex()) / context.getCharWidth();
            add("type", recordName(record), slots, offset);
            add("field", fieldName(field), slots, offset);
            addInner(field->getType(), offset);
        }
    }
    Names names;
    for (auto &[text, slots] : slotsByName) {
        slots.size = places.getSize().getQuantity();
        names.push_back({text, slots});
    }
    return names;
}

bool SlotTypes::isUnionWithData(const RecordDecl *record) const {
    if (!record->isUnion())
        return false;
    unsigned members = 0;
    bool onlyCode = true;
    for (const FieldDecl *field : record->fields()) {
        if (isEmptyClass(field->getType()))
            continue;
        members++;
        onlyCode &= isFunctionPointer(field->getType());
    }
    return members > 1 && !onlyCode;
}

bool SlotTypes::travelsAsBytes(QualType type) {
    const RecordDecl *record = type->getAsRecordDecl();
    if (!record || !record->getDefinition())
        return false;
    const auto *cxx = dyn_cast<CXXRecordDecl>(record->getDefinition());
    return !cxx || (cxx->canPassInRegisters() && cxx->hasTrivialDestructor());
}

bool SlotTypes::erasesType(QualType type) {
    Layout layout = layoutOf(type);
    return context.getLangOpts().CPlusPlus && layout.has(BAILEY_SLOT_HIDDEN) &&
           (type->isUnionType() || !layout.callable().empty());
}

bool SlotTypes::isReturnedInMemory(QualType type) const {
    const RecordDecl *record = type->getAsRecordDecl();
    if (!record || !record->getDefinition())
        return false;
    bool hasIdentity = isa<CXXRecordDecl>(record) && !record->getDefinition()->canPassInRegisters();
    return hasIdentity || sizeOf(context, type) > 2 * wordBytes;
}

Layout SlotTypes::layoutOf(QualType type) {
    if (type.isNull() || type.hasAddressSpace())
        return {};
    if (isFunctionPointer(type))
        return Layout::single(BAILEY_SLOT_FUNCTION, wordBytes);
    if (isMemberFunctionPointer(type))
        return Layout::single(BAILEY_SLOT_MEMBER_POINTER, 2 * wordBytes);
    return aggregateLayout(
        context, type, [this](QualType element) { return layoutOf(element); },
        [this](const RecordDecl *record) { return fixedPartOf(record); });
}

Layout SlotTypes::fixedPartOf(const RecordDecl *record) {
    if (auto found = known.find(record); found != known.end())
        return found->second;
    const ASTRecordLayout &places = context.getASTRecordLayout(record);
    Layout layout{static_cast<uint64_t>(places.getSize().getQuantity()), {}};
    if (isJumpBuffer(record)) {
        for (bailey_slot_kind kind : {BAILEY_SLOT_OPAQUE, BAILEY_SLOT_JUMP_BUFFER})
            layout.add(Layout::single(kind, BAILEY_JUMP_BUFFER_BYTES), 0);
        return known[record] = layout;
    }
    if (record->isUnion()) {
        layout.add(unionLayout(record), 0);
        return known[record] = layout;
    }
    if (const auto *cxx = dyn_cast<CXXRecordDecl>(record)) {
        if (cxx->isDynamicClass() && (!places.getPrimaryBase() || places.isPrimaryBaseVirtual()))
            layout.add(Layout::single(BAILEY_SLOT_VTABLE, wordBytes), 0);
        for (const CXXBaseSpecifier &base : cxx->bases()) {
            const CXXRecordDecl *part = base.getType()->getAsCXXRecordDecl()->getDefinition();
            if (!base.isVirtual())
                layout.add(fixedPartOf(part), places.getBaseClassOffset(part).getQuantity());
        }
    }
    for (const FieldDecl *field : record->fields())
        layout.add(fieldLayout(field), places.getFieldOffset(field->getFieldIndex()) / context.getCharWidth());
    return known[record] = layout;
}

Layout SlotTypes::fieldLayout(const FieldDecl *field) {
    QualType type = field->getType();
    if (type->isConstantArrayType() && isByte(context.getBaseElementType(type))) {
        // Storage that the program may construct anything in.
        uint64_t size = sizeOf(context, type);
        if (size < wordBytes)
            return {};
        Layout storage = Layout::single(BAILEY_SLOT_OPAQUE, size);
        if (context.getLangOpts().CPlusPlus && isStorageForObjects(field) && size <= largestInlineStorage)
            storage.add(Layout::single(BAILEY_SLOT_HIDDEN, wordBytes).repeated(size / wordBytes), 0);
        return storage;
    }
    if (isBlockOfWords(context, field))
        return Layout::single(BAILEY_SLOT_OPAQUE, sizeOf(context, type));
    Layout layout = layoutOf(type);
    if (layout.empty() || (!isIgnored(field) && !hasTrivialAbi(field->getParent()) &&
                           !context.getBaseElementType(type).isVolatileQualified()))
        return layout;
    return layout.only({BAILEY_SLOT_VTABLE, BAILEY_SLOT_OPAQUE});
}

Layout SlotTypes::unionLayout(const RecordDecl *record) {
    bool withData = isUnionWithData(record);
    // C reaches a union's own function pointers by name, and relaxed. C++ also reaches them by reference.
    bool byReference = context.getLangOpts().CPlusPlus;
    uint64_t carried = 0;
    Layout hidden;
    for (const FieldDecl *field : record->fields()) {
        Layout member = fieldLayout(field);
        if (member.empty())
            continue;
        if (!withData)
            return member;
        if (!byReference && isFunctionPointer(field->getType()))
            continue;
        carried = std::max(carried, member.size);
        hidden.add(asHidden(member), 0);
    }
    // Members overlap, and small storage is better described word by word.
    if (!hidden.empty() && carried <= largestInlineStorage && hidden.slotCount() >= carried / wordBytes)
        hidden = Layout::single(BAILEY_SLOT_HIDDEN, wordBytes).repeated(carried / wordBytes);
    if (!carried)
        return {};
    Layout layout = Layout::single(BAILEY_SLOT_OPAQUE, carried);
    layout.add(hidden, 0);
    return layout;
}

Layout SlotTypes::vtablePointersOf(const CXXRecordDecl *record) {
    const ASTRecordLayout &places = context.getASTRecordLayout(record);
    Layout layout{static_cast<uint64_t>(places.getNonVirtualSize().getQuantity()), {}};
    if (!record->isDynamicClass())
        return layout;
    if (!places.getPrimaryBase() || places.isPrimaryBaseVirtual())
        layout.add(Layout::single(BAILEY_SLOT_VTABLE, wordBytes), 0);
    for (const CXXBaseSpecifier &base : record->bases()) {
        const CXXRecordDecl *part = base.getType()->getAsCXXRecordDecl()->getDefinition();
        // A base with a destructor of its own sees to itself, unless that destructor may be foreign.
        bool seesToItself =
            !part->hasTrivialDestructor() && part->getDestructor() && part->getDestructor()->isDefined();
        if (!base.isVirtual() && !seesToItself)
            layout.add(vtablePointersOf(part), places.getBaseClassOffset(part).getQuantity());
    }
    return layout;
}

} // namespace bailey
