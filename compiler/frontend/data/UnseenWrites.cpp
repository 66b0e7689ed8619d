// Code that shows, by its shape, that checked data will be written where no store can be seen.
#include "frontend/data/DataRewriter.h"
#include "libc/Effects.h"

using namespace clang;

namespace bailey {
namespace {

// Whether it is the offset of checked data that can be written, or of a part of some.
bool locatesCheckedData(const OffsetOfExpr *offset) {
    for (unsigned index = 0; index < offset->getNumComponents(); index++) {
        const OffsetOfNode &step = offset->getComponent(index);
        if (step.getKind() == OffsetOfNode::Field && isAnnotated(step.getField()) &&
            !step.getField()->getType().isConstQualified())
            return true;
    }
    return false;
}

bool isWritableBytes(const Expr *pointer) {
    QualType target = pointer->getType()->getPointeeType();
    return !target.isNull() && !target.isConstQualified() && (target->isVoidType() || isByte(target));
}

// The values that a statement stores in a struct or an array, or gives to a function along with bytes to write.
SmallVector<const Stmt *> valuesKeptBy(const Stmt *statement) {
    if (const auto *list = dyn_cast<InitListExpr>(statement); list && !list->getType()->isScalarType())
        return SmallVector<const Stmt *>(list->children());
    const auto *assignment = dyn_cast<BinaryOperator>(statement);
    if (assignment && assignment->getOpcode() == BO_Assign && fieldNamedBy(assignment->getLHS()->IgnoreParens()))
        return {assignment->getRHS()};
    const auto *call = dyn_cast<CallExpr>(statement);
    if (call && !call->getBuiltinCallee() && libraryFunctionOf(call).effect == Effect::Unknown &&
        llvm::any_of(call->arguments(), isWritableBytes))
        return SmallVector<const Stmt *>(call->arguments());
    return {};
}

bool holdsBytes(QualType type) {
    const Type *element = type->getPointeeOrArrayElementType();
    return (type->isPointerType() || type->isArrayType()) && (element->isVoidType() || isByte(QualType(element, 0)));
}

} // namespace

// A table of options is followed by code that knows no types.
void DataRewriter::refuseKeptOffsets(const Stmt *code) {
    auto refuse = [this](const Stmt *statement) {
        for (const Stmt *value : valuesKeptBy(statement)) {
            const auto *offset = value ? dyn_cast<OffsetOfExpr>(cast<Expr>(value)->IgnoreParenCasts()) : nullptr;
            if (offset && locatesCheckedData(offset) && visited.insert(offset->getTypeSourceInfo()).second)
                refuseAnnotation(context, offset->getExprLoc(),
                                 "the offset of checked data is kept here, and writes by it could not be seen; use "
                                 "bailey_data_untracked_offset, and call bailey_data_define after each write");
        }
    };
    forEachNode(code, refuse, Templates::Skipped);
}

// The variable or field of bytes that a pointer is written as leading into. A parameter's caller may have lent objects.
const ValueDecl *DataRewriter::bufferBehind(const Expr *pointer) const {
    pointer = slots.inside(pointer)->IgnoreParens();
    const auto *sum = dyn_cast<BinaryOperator>(pointer);
    const auto *element = dyn_cast_or_null<ArraySubscriptExpr>(operandOf(pointer, UO_AddrOf));
    if (const auto *conversion = dyn_cast<CastExpr>(pointer))
        return bufferBehind(conversion->getSubExpr());
    if (element || (sum && sum->isAdditiveOp()))
        return bufferBehind(element ? element->getBase() : sum->getLHS());
    const ValueDecl *named = declarationNamedBy(pointer);
    return named && !isa<ParmVarDecl>(named) && !isAnnotated(named) && holdsBytes(named->getType()) ? named : nullptr;
}

// Input that is read into bytes has no records, and one message would leave its own for the next.
void DataRewriter::refuseOverlays(const Stmt *body) {
    llvm::SmallPtrSet<const ValueDecl *, 4> filled;
    llvm::SmallPtrSet<const ValueDecl *, 4> madeFromObjects;
    SmallVector<std::pair<const ValueDecl *, const ValueDecl *>> cursors; // each with a buffer that it leads into
    SmallVector<const CastExpr *> overlays;
    bool definesByHand = false;
    auto noteValue = [&](const ValueDecl *holder, const Expr *value) {
        if (bool viaBytes = false; objectsBehind(slots.inside(value), viaBytes))
            madeFromObjects.insert(holder);
        else if (holder && holder->getType()->isPointerType() && value->getType()->isPointerType())
            cursors.emplace_back(holder, bufferBehind(value));
    };
    auto note = [&](const Stmt *statement) {
        if (const auto *call = dyn_cast<CallExpr>(statement)) {
            const FunctionDecl *callee = call->getDirectCallee();
            definesByHand |= callee && callee->getIdentifier() && callee->getName() == "__bailey_data_define";
            if (LibraryFunction function = libraryFunctionOf(call);
                function.effect == Effect::Input && function.destination >= 0)
                filled.insert(bufferBehind(call->getArg(function.destination)));
        } else if (const auto *declarations = dyn_cast<DeclStmt>(statement)) {
            for (const Decl *declaration : declarations->decls())
                if (const auto *variable = dyn_cast<VarDecl>(declaration); variable && variable->hasInit())
                    noteValue(variable, variable->getInit());
        } else if (const auto *assignment = dyn_cast<BinaryOperator>(statement);
                   assignment && assignment->getOpcode() == BO_Assign) {
            noteValue(bufferBehind(assignment->getLHS()), assignment->getRHS());
        } else if (operandOf(statement, CK_BitCast) && types.holdsData(pointeeOf(cast<Expr>(statement)->getType()))) {
            overlays.push_back(cast<CastExpr>(statement));
        }
    };
    forEachNode(body, note, Templates::Skipped);
    for (auto [cursor, buffer] : llvm::reverse(cursors))
        if (filled.contains(cursor))
            filled.insert(buffer);
    for (const CastExpr *overlay : overlays)
        if (const ValueDecl *buffer = bufferBehind(overlay);
            buffer && !definesByHand && filled.contains(buffer) && !madeFromObjects.contains(buffer))
            refuseAnnotation(context, overlay->getExprLoc(),
                             "a struct with checked data is laid over '" + buffer->getNameAsString() +
                                 "', which is filled as bytes; read into the struct, copy to one with memcpy, or call "
                                 "bailey_data_define in this function");
}

} // namespace bailey
