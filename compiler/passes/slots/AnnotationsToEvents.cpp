// Turns the front end's annotations on variables into events, or into notes for the last pass.
#include "passes/Support.h"
#include "passes/data/Data.h"
#include "passes/slots/ObjectEvents.h"
#include "passes/slots/Slots.h"
#include "passes/unit/Unit.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace bailey {
namespace {

std::optional<Marker> markerIn(const Value *text) {
    StringRef contents;
    return getConstantStringInfo(text, contents) ? Marker::decode(contents) : std::nullopt;
}

void noteExportedParameter(Value *variable, const Marker &marker) {
    for (User *user : variable->users())
        if (auto *store = dyn_cast<StoreInst>(user))
            if (auto *parameter = dyn_cast<Argument>(store->getValueOperand()))
                parameter->addAttr(Attribute::get(parameter->getContext(), layoutNote, marker.encode()));
}

void replaceLocalAnnotation(CallInst *annotation, const Marker &marker, ObjectEvents &objects) {
    Value *object = annotation->getArgOperand(0);
    bool describesPointee = marker.mark == Mark::ExportedParameter || marker.mark == Mark::CallbackParameter;
    if (describesPointee)
        noteExportedParameter(object, marker);
    // A thunk passes its parameters on as they came, and leaves any doubts for the method.
    if (marker.mark == Mark::Parameter && !annotation->getFunction()->getName().starts_with("_ZT"))
        objects.receive(annotation, object, marker.layout, marker.argument);
    // longjmp, exceptions and vfork leave stale records on the stack, which would make an offered slot look damaged.
    if (marker.mark == Mark::UnsetLocal)
        objects.forget(annotation, object, marker.layout.callable());
    if (!describesPointee && isa<AllocaInst, Argument>(object))
        for (Instruction *end : endsOfLife(object, *annotation->getFunction()))
            objects.forget(end, object, marker.layout);
}

// llvm.global.annotations would keep every annotated variable alive, so our entries move into metadata.
void replaceGlobalAnnotations(Module &module, std::vector<Marker> &constructions, DataGlobals &data) {
    GlobalVariable *list = module.getGlobalVariable("llvm.global.annotations");
    auto *entries = list ? dyn_cast<ConstantArray>(list->getInitializer()) : nullptr;
    if (!entries)
        return;
    LLVMContext &context = module.getContext();
    SmallVector<Constant *> others;
    SmallVector<GlobalVariable *> annotated;
    for (Value *operand : entries->operand_values()) {
        auto *entry = cast<Constant>(operand);
        std::optional<Marker> marker = markerIn(entry->getOperand(1));
        auto *variable = dyn_cast<GlobalVariable>(entry->getOperand(0)->stripPointerCasts());
        if (!marker) {
            others.push_back(entry);
        } else if (variable) {
            if (isForData(marker->mark))
                data.emplace_back(variable, *marker);
            else if (marker->mark == Mark::WordFilled)
                stateFacts(module, *marker);
            else if (marker->mark != Mark::Global)
                constructions.push_back(*marker);
            else
                variable->setMetadata(layoutNote, MDNode::get(context, MDString::get(context, marker->encode())));
            annotated.push_back(variable);
        }
    }
    if (!others.empty()) {
        auto *type = ArrayType::get(others.front()->getType(), others.size());
        auto *rest = new GlobalVariable(module, type, false, list->getLinkage(), ConstantArray::get(type, others));
        rest->setSection(list->getSection());
        rest->takeName(list);
    }
    list->eraseFromParent();
    for (GlobalVariable *variable : annotated)
        variable->removeDeadConstantUsers();
}

} // namespace

void annotationsToEvents(Module &module, Descriptions &descriptions, std::vector<Marker> &constructions) {
    DataGlobals data;
    replaceGlobalAnnotations(module, constructions, data);
    globalDataToEvents(module, data, descriptions);
    SmallVector<CallInst *> annotations;
    for (Function &function : module)
        if (function.getIntrinsicID() == Intrinsic::var_annotation)
            for (User *user : function.users())
                annotations.push_back(cast<CallInst>(user));
    ObjectEvents objects(descriptions);
    for (CallInst *annotation : annotations) {
        std::optional<Marker> marker = markerIn(annotation->getArgOperand(1));
        if (!marker)
            continue;
        if (isForData(marker->mark))
            localDataToEvents(annotation, *marker, descriptions);
        else
            replaceLocalAnnotation(annotation, *marker, objects);
        annotation->eraseFromParent();
    }
}

} // namespace bailey
