// The last pass over an untrusted file: runs the steps in order.
#include "passes/Summary.h"
#include "passes/private/Private.h"
#include "passes/private/Steps.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/JSON.h>

using namespace llvm;

namespace bailey::confine {
namespace {

void removeEarlyCalls(Module &module) {
    if (Function *view = module.getFunction(viewFunction)) {
        for (CallBase *call : callsTo(view))
            replaceAndErase(*call,
                            new AddrSpaceCastInst(call->getArgOperand(0), call->getType(), "", call->getIterator()));
        view->eraseFromParent();
    }
    if (Function *mark = module.getFunction(localFunction)) {
        for (CallBase *call : callsTo(mark)) {
            SmallVector<const Value *> locals;
            getUnderlyingObjects(call->getArgOperand(0), locals);
            for (const Value *local : locals)
                if (isa<AllocaInst>(local))
                    cast<AllocaInst>(const_cast<Value *>(local))
                        ->setMetadata(secretMark, MDNode::get(module.getContext(), {}));
            call->eraseFromParent();
        }
        mark->eraseFromParent();
    }
}

void restrainBackEnd(Function &function) {
    function.addFnAttr(confinedAttribute);
    function.addFnAttr("no-jump-tables", "true");
    function.addFnAttr("no-builtins");
    function.addFnAttr("no-realign-stack");
    function.addFnAttr("probe-stack", "inline-asm");
    // Less than a page, so that the last step and the push of a call cannot skip a guard between them.
    function.addFnAttr("stack-probe-size", "3968");
    for (Attribute::AttrKind kind : {Attribute::StackProtect, Attribute::StackProtectStrong, Attribute::StackProtectReq,
                                     Attribute::StackAlignment})
        function.removeFnAttr(kind);
    for (StringRef kind : {"stackrealign", "patchable-function-prefix"})
        function.removeFnAttr(kind);
    // Hardened code knows a function of ours by its entry in the unwind table.
    if (!function.hasUWTable())
        function.setUWTableKind(UWTableKind::Sync);
}

// For `bailey inspect`.
void emitSummary(Module &module, size_t functions, const std::vector<std::string> &portals) {
    json::Array trusted(to_vector(map_range(portals, asUtf8)));
    std::string text;
    raw_string_ostream(text) << json::Value(json::Object{{"format", 1},
                                                         {"source", asUtf8(module.getSourceFileName())},
                                                         {"functions", functions},
                                                         {"trusted", std::move(trusted)}});
    emitSummarySection(module, ".bailey.private", text);
}

// lld does not pad the file, so the page where code begins would be mapped twice: once just below the code. A prefix
// at the end of that copy would vouch for other bytes. This holds even when the link has no -fbailey-private.
void startCodeOnItsOwnPage(Module &module) {
    module.appendModuleInlineAsm(".pushsection .text.bailey_page,\"axGR\",@progbits,.text.bailey_page,comdat\n"
                                 ".balign 4096\nint3\n.popsection");
}

SmallVector<Function *> confinedFunctions(Module &module) {
    return to_vector(make_pointer_range(make_filter_range(
        module, [](const Function &function) { return function.hasFnAttribute(confinedAttribute); })));
}

} // namespace

bool lower(Module &module) {
    if (!labels::unit.isLabelled)
        return false;
    if (!module.ifunc_empty() || !module.getModuleInlineAsm().empty())
        module.getContext().emitError("bailey: -fbailey-private cannot confine an ifunc or file-scope assembly");
    for (Function &function : module) {
        if (function.hasAvailableExternallyLinkage())
            function.deleteBody();
        if (!function.isDeclaration())
            restrainBackEnd(function);
    }
    removeEarlyCalls(module);
    UnitTables tables;
    std::vector<std::string> portals = emitPortals(module, tables);
    for (Function *function : confinedFunctions(module)) {
        expandForBackEnd(*function);
        keepBranchesOut(*function);
    }
    applyConvention(module);
    // The convention copies structs.
    for (Function *function : confinedFunctions(module))
        expandForBackEnd(*function);
    renameLibcFunctions(module);

    placeVariables(module, tables);
    for (Function *function : confinedFunctions(module)) {
        placeLocals(*function);
        emitJumpTables(*function);
        zeroUndefinedValues(*function);
        confinePrivateAccesses(*function);
    }
    wrapMain(module);
    linkCalls(module, tables);
    emitUnit(module, tables);
    startCodeOnItsOwnPage(module);
    hookPrinter();
    emitSummary(module, confinedFunctions(module).size(), portals);
    // Release builds of Clang check nothing, and broken IR could become unconfined code.
    if (verifyModule(module, &errs()))
        module.getContext().emitError("bailey: -fbailey-private made invalid IR of this file; please report it");
    return true;
}

} // namespace bailey::confine
