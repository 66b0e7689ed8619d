// Stores that may fill a slot though their type says otherwise: at a computed offset, or as integer words.
#include "common/Compat.h"
#include "frontend/slots/Rewriter.h"

#include <llvm/ADT/StringExtras.h>

using namespace clang;

namespace bailey {
namespace {

bool isNamedAsAddress(QualType type) {
    for (const auto *name = type->getAs<TypedefType>(); name; name = name->desugar()->getAs<TypedefType>())
        if (name->getDecl()->getName().ends_with("intptr_t"))
            return true;
    return false;
}

// Whether the function returns a place that it may have worked out from an offset, and not an element of an array.
bool mayReturnOffset(const CallExpr *call) {
    const FunctionDecl *function = call->getDirectCallee();
    if (function && !function->getBody())
        function = function->getTemplateInstantiationPattern();
    // A container's elements come by reference.
    if (!function || !function->getBody())
        return call->isPRValue();
    bool found = false;
    forEachNode(function->getBody(), [&](const Stmt *statement) {
        const auto *result = dyn_cast<ReturnStmt>(statement);
        const Expr *place = result ? result->getRetValue() : nullptr;
        PointerOrigin origin = place && call->isGLValue() ? originOfObject(place) : originOfPointer(place);
        found |= origin.stepsInBytes && !arrayBehind(origin.root);
    });
    return found;
}

bool hasPointerInside(const Expr *number) {
    bool found = false;
    forEachNode(number, [&](const Stmt *statement) {
        found |= operandOf(statement, CK_PointerToIntegral) && statement != number;
    });
    return found && isa<BinaryOperator>(number->IgnoreParenCasts());
}

// If the function does nothing but cast one of its parameters, the call's argument for that one. Otherwise null.
const Expr *castArgumentOf(const CallExpr *call) {
    const FunctionDecl *function = call->getDirectCallee();
    const auto *body = function ? dyn_cast_or_null<CompoundStmt>(function->getBody()) : nullptr;
    const auto *result = body && body->size() == 1 ? dyn_cast<ReturnStmt>(body->body_front()) : nullptr;
    const Expr *value = result ? result->getRetValue() : nullptr;
    const auto *parameter = value ? dyn_cast_or_null<ParmVarDecl>(variableOf(value->IgnoreParenCasts())) : nullptr;
    if (!parameter || isa<CXXOperatorCallExpr>(call) || parameter->getFunctionScopeIndex() >= call->getNumArgs())
        return nullptr;
    return call->getArg(parameter->getFunctionScopeIndex());
}

// The integer that the pointer was made from with no step since, or else the pointer.
const Expr *numberBehind(const Expr *pointer) {
    PointerOrigin origin = originOfPointer(pointer);
    const Expr *number = nullptr;
    if (const auto *call = dyn_cast<CallExpr>(origin.root))
        number = castArgumentOf(call);
    else if (const auto *first = dyn_cast<CastExpr>(origin.root))
        number = first->getSubExpr();
    bool isNumber = number && number->getType()->isIntegerType();
    return isNumber && !origin.stepsInBytes && !origin.stepsInElements ? number->IgnoreParens() : pointer;
}

// At an offset in bytes, a union or a packed struct that is one word long only stands for that word.
PointerOrigin originOfWord(const ASTContext &context, const Expr *object) {
    const FieldDecl *field = fieldNamedBy(object->IgnoreParens());
    if (!field || sizeOf(context, compat::typeOf(context, field->getParent())) != wordBytes)
        return originOfObject(object);
    const auto *member = cast<MemberExpr>(object->IgnoreParens());
    PointerOrigin origin =
        member->isArrow() ? originOfPointer(member->getBase()) : originOfWord(context, member->getBase());
    return origin.stepsInBytes && !origin.stepsInElements ? origin : PointerOrigin();
}

// The struct that the expression treats as integer words, or null.
QualType wordFilledType(const ASTContext &context, const Stmt *statement) {
    if (const auto *division = dyn_cast<BinaryOperator>(statement); division && dividesIntoWords(division)) {
        const auto *offset = dyn_cast<OffsetOfExpr>(division->getLHS()->IgnoreParenCasts());
        return offset ? offset->getTypeSourceInfo()->getType() : QualType();
    }
    const auto *conversion = dyn_cast<CastExpr>(statement);
    if (!conversion || (conversion->getCastKind() != CK_IntegralToPointer && conversion->getCastKind() != CK_BitCast))
        return {};
    QualType type = pointeeOf(conversion->getType());
    if (type.isNull() || !type->isRecordType())
        return {};
    const Expr *operand = conversion->getSubExpr()->IgnoreParens();
    while (isa<CastExpr>(operand) && operand->getType()->isVoidPointerType() &&
           cast<CastExpr>(operand)->getCastKind() != CK_LValueToRValue)
        operand = cast<CastExpr>(operand)->getSubExpr()->IgnoreParens();
    if (operand->getType()->isVoidPointerType())
        operand = numberBehind(operand);
    // Arithmetic on an address is how programs align a pointer, or find the struct around a member.
    if (isWord(context, operand->getType()))
        return operand->isValueDependent() || operand->isEvaluatable(context) || hasPointerInside(operand) ? QualType()
                                                                                                           : type;
    // A declared array that is then used as a struct looks just like a forged object.
    bool isWords = isWord(context, pointeeOf(operand->getType())) && !arrayBehind(originOfPointer(operand).root);
    return isWords ? type : QualType();
}

// As in `callback *table = object->methods`, where that is a `void *`. Fresh memory holds no words yet.
bool isTableFromData(ASTContext &context, const Expr *value) {
    if (!value || pointeeOf(value->getType()).isNull() || !isFunctionPointer(pointeeOf(value->getType())))
        return false;
    const Expr *data = value->IgnoreParenCasts();
    QualType element =
        data->getType()->isArrayType() ? context.getBaseElementType(data->getType()) : pointeeOf(data->getType());
    const auto *call = dyn_cast<CallExpr>(data);
    const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
    bool isFresh = callee && (callee->hasAttr<RestrictAttr>() || callee->hasAttr<AllocSizeAttr>());
    return !element.isNull() && (element->isVoidType() || element->isVoidPointerType()) && !isFresh &&
           !data->isNullPointerConstant(context, Expr::NPC_NeverValueDependent);
}

bool keepsTableFromData(ASTContext &context, const Stmt *statement) {
    if (const auto *assignment = dyn_cast<BinaryOperator>(statement);
        assignment && assignment->getOpcode() == BO_Assign)
        return variableOf(assignment->getLHS()) && isTableFromData(context, assignment->getRHS());
    const auto *declarations = dyn_cast<DeclStmt>(statement);
    return declarations && llvm::any_of(declarations->decls(), [&](const Decl *declaration) {
               return isa<VarDecl>(declaration) && isTableFromData(context, cast<VarDecl>(declaration)->getInit());
           });
}

} // namespace

// Stepping through words is how an array overflows, so that counts only where it plainly walks over a struct.
std::optional<Mark> Rewriter::adoptionAt(const PointerOrigin &origin, bool isNumber) {
    if (!origin.root)
        return std::nullopt;
    if (const auto *call = dyn_cast<CallExpr>(origin.root); call && call->isGLValue() && !origin.stepsInBytes)
        return !origin.stepsInElements && mayReturnOffset(call) ? std::optional(Mark::AdoptIfCode) : std::nullopt;
    QualType whole = origin.whole();
    bool isObject = !whole.isNull() && whole->isRecordType() && !types.layoutOf(whole).callable().empty();
    bool isUntyped = !whole.isNull() && (whole->isVoidType() || (isByte(whole) && !isNumber));
    if (arrayBehind(origin.root) && !isObject)
        return std::nullopt;
    bool adopts = false;
    if (origin.stepsInElements)
        adopts = isObject || origin.dividesIndex || (!isNumber && origin.isParameter() && whole->isVoidType());
    else if (origin.stepsInBytes && !isNumber)
        return Mark::AdoptWord;
    else if (origin.stepsInBytes)
        adopts = !isByte(whole);
    else if (const auto *call = dyn_cast<CallExpr>(origin.root); call && !isUntyped && !isObject)
        adopts = mayReturnOffset(call);
    else
        adopts = isObject || (isUntyped && !isNumber);
    return adopts ? std::optional(Mark::AdoptIfCode) : std::nullopt;
}

bool Rewriter::holdsAddress(QualType type) const {
    return !type.isNull() && (type->isVoidPointerType() || (isWord(context, type) && isNamedAsAddress(type)));
}

// As in `new ((char *)object + offset) void *(address)`.
std::optional<Mark> Rewriter::adoptionFor(const CXXNewExpr *allocation) {
    QualType type = allocation->getAllocatedType();
    if (!holdsAddress(type) || allocation->isArray() || !allocation->hasInitializer() ||
        !allocation->getOperatorNew() || !allocation->getOperatorNew()->isReservedGlobalPlacementOperator())
        return std::nullopt;
    // Containers construct their elements so, through a `void *`, and those are arrays that can overflow.
    PointerOrigin origin = originOfPointer(allocation->getPlacementArg(0));
    return origin.stepsInBytes && !origin.stepsInElements ? adoptionAt(origin, !type->isPointerType()) : std::nullopt;
}

std::optional<Mark> Rewriter::adoptionFor(const BinaryOperator *assignment) {
    const Expr *object = assignment->getLHS();
    QualType type = object->getType();
    QualType source = assignment->getRHS()->IgnoreParenCasts()->getType();
    bool isConverted = isWordOfData(context, type) && (isFunctionPointer(source) || source->isFunctionType());
    // Any other pointer or number counts only at an offset in bytes, and only if it was a `void *` just before.
    bool isRetyped = source->isVoidPointerType() && (isWord(context, type) || isByte(pointeeOf(type)));
    if (type.hasAddressSpace() || !(holdsAddress(type) || isConverted || isRetyped) ||
        assignment->getRHS()->isNullPointerConstant(context, Expr::NPC_NeverValueDependent))
        return std::nullopt;
    PointerOrigin origin = originOfWord(context, object);
    if (!holdsAddress(type) && !isConverted && (!origin.stepsInBytes || origin.stepsInElements))
        return std::nullopt;
    return adoptionAt(origin, !type->isPointerType());
}

// Relaxes the target of a pointer made by adding a byte offset: its receiver will store through it with no event.
Expr *Rewriter::relaxedIfByOffset(Expr *place) {
    QualType target = targetOf(place);
    if (target.isNull() || !target->isVoidPointerType() || target.isConstQualified() || target.hasAddressSpace())
        return place;
    PointerOrigin origin = place->isGLValue() ? originOfObject(place) : originOfPointer(place);
    if (!origin.stepsInBytes || adoptionAt(origin, false) != Mark::AdoptWord)
        return place;
    Marker marker = markerAt(Mark::Relax, place, Layout::single(BAILEY_SLOT_FUNCTION, wordBytes), reason::addressCast);
    return build.around(place, marker);
}

// The ignore list entries by which a site can name a slot in the type. True if there are any.
bool Rewriter::collectSlotEntries(QualType type, std::set<std::string> &entries) {
    type = context.getBaseElementType(type);
    const RecordDecl *record = type->getAsRecordDecl();
    record = record ? record->getDefinition() : nullptr;
    if (!record || record->isDependentType())
        return isFunctionPointer(type);
    bool found = false;
    if (const auto *cxx = dyn_cast<CXXRecordDecl>(record))
        for (const CXXBaseSpecifier &base : cxx->bases())
            found |= collectSlotEntries(base.getType(), entries);
    for (const FieldDecl *field : record->fields()) {
        if (!collectSlotEntries(field->getType(), entries))
            continue;
        found = true;
        if (!fieldName(field).empty() && !types.isUnionWithData(record))
            entries.insert(IgnoreList::entryFor("field", fieldName(field)));
    }
    if (found && !recordName(record).empty())
        entries.insert(IgnoreList::entryFor("type", recordName(record)));
    return found;
}

void Rewriter::noteWordFilledTypes(const Stmt *code) {
    auto note = [&](const Stmt *statement, std::string facts) {
        SourceLocation location = statement->getBeginLoc();
        noteForOwner({Mark::WordFilled, {}, places.siteOf(location), {}, std::move(facts)}, location);
    };
    llvm::DenseSet<const Type *> seen;
    forEachNode(code, [&](const Stmt *statement) {
        QualType type = wordFilledType(context, statement);
        std::set<std::string> entries;
        if (!type.isNull() && seen.insert(type.getCanonicalType().getTypePtr()).second &&
            collectSlotEntries(type, entries))
            note(statement, llvm::join(entries, "\n"));
        // Such a table's slots have no name, so their sites go by the function's.
        if (keepsTableFromData(context, statement))
            note(statement, places.siteOf(statement->getBeginLoc()).ignoreEntry);
    });
}

} // namespace bailey
