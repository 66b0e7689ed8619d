#include "common/GuardMode.h"

using namespace llvm;

namespace bailey::guard {

constexpr StringLiteral modeMetadata = "bailey.guard";

void takeRequest(Module &module) {
    LLVMContext &context = module.getContext();
    std::string others;
    for (StringRef rest = module.getModuleInlineAsm(), line; !rest.empty();) {
        std::tie(line, rest) = rest.split('\n');
        if (!line.consume_front(requestPrefix)) {
            others += (line + "\n").str();
        } else if (!line.contains(' ')) {
            module.getOrInsertNamedMetadata(modeMetadata)
                ->addOperand(MDNode::get(context, MDString::get(context, line)));
        } else if (auto [name, words] = line.split(' '); Function *function = module.getFunction(name)) {
            function->addFnAttr(prototypeAttribute, words);
        }
    }
    module.setModuleInlineAsm(others);
}

Mode modeOf(const Module &module) {
    const NamedMDNode *mode = module.getNamedMetadata(modeMetadata);
    if (!mode)
        return Mode::None;
    return cast<MDString>(mode->getOperand(0)->getOperand(0))->getString() == nameOf(Mode::All) ? Mode::All
                                                                                                : Mode::Stores;
}

StringRef nameOf(Mode mode) {
    return mode == Mode::None ? "none" : mode == Mode::Stores ? "stores" : "all";
}

StringRef symbolSuffix(Mode mode) {
    return mode == Mode::None ? "" : mode == Mode::Stores ? "_guard" : "_guard_all";
}

} // namespace bailey::guard
