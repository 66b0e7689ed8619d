// Confines public accesses by giving each memory operand 32-bit registers, which costs one prefix byte. IR cannot ask
// for that, and Clang 19 lets no plugin add a machine pass. But the assembly printer takes handlers, and shows them
// each function after register allocation and before any of it is printed.
#include "passes/private/Steps.h"

#include <llvm/CodeGen/AsmPrinter.h>
#include <llvm/CodeGen/AsmPrinterHandler.h>
#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/TargetFrameLowering.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/MC/TargetRegistry.h>

#include <abi/private.h>

using namespace llvm;

namespace bailey::confine {
namespace {

// The five operands of an x86 address.
enum AddressPart : uint8_t { Base, Scale, Index, Displacement, Segment, PartCount };

bool isMagicNumber(const MachineOperand &operand) {
    return operand.isImm() && static_cast<uint64_t>(operand.getImm()) == BAILEY_PRIVATE_MAGIC;
}

class Confiner {
public:
    // The target's own headers are not installed, so registers go by their names.
    explicit Confiner(MachineFunction &function)
        : function(function), registers(*function.getSubtarget().getRegisterInfo()),
          hasFramePointer(function.getSubtarget().getFrameLowering()->hasFP(function)) {
        while (StringRef(registers.getSubRegIndexName(lowHalf)) != "sub_32bit")
            lowHalf++;
    }

    void run() {
        for (MachineBasicBlock &block : function) {
            for (MachineInstr &instruction : block) {
                if (any_of(instruction.operands(), isMagicNumber))
                    refuse(instruction,
                           "this constant is the number that marks functions under -fbailey-private; keep it in a "
                           "volatile variable");
                if (takesAddressOutsideRegions(instruction))
                    refuse(instruction, "-fbailey-private cannot confine the temporary that this operation needs");
                if (instruction.isCall())
                    checkCallee(instruction);
                if (!instruction.isInlineAsm() && instruction.mayLoadOrStore())
                    confine(instruction);
            }
        }
    }

private:
    void refuse(const MachineInstr &instruction, const Twine &problem) const {
        confine::refuse(function.getFunction(), problem, instruction.getDebugLoc());
    }

    StringRef nameOf(const MachineOperand &operand) const {
        return operand.isReg() && operand.getReg() ? registers.getName(operand.getReg()) : "";
    }

    void checkCallee(const MachineInstr &call) const {
        const MachineOperand &callee = call.getOperand(0);
        StringRef name;
        if (callee.isSymbol())
            name = callee.getSymbolName();
        else if (callee.isMCSymbol())
            name = callee.getMCSymbol()->getName();
        else if (callee.isGlobal() && callee.getGlobal()->isDeclaration())
            name = callee.getGlobal()->getName();
        else if (call.getNumExplicitOperands() >= PartCount && call.getOperand(Displacement).isSymbol())
            name = call.getOperand(Displacement).getSymbolName();
        if (!name.empty())
            refuse(call, "this code needs the compiler's helper " + name + ", which -fbailey-private cannot call");
    }

    bool isFrameRegister(const MachineOperand &operand) const {
        return nameOf(operand) == "RSP" || (nameOf(operand) == "RBP" && hasFramePointer);
    }

    // An access through such an address would be cut to 32 bits like any other, and so reach the wrong memory.
    bool takesAddressOutsideRegions(const MachineInstr &instruction) const {
        if (instruction.mayLoadOrStore() || instruction.getFlag(MachineInstr::FrameSetup) ||
            instruction.getFlag(MachineInstr::FrameDestroy) || instruction.isMetaInstruction() ||
            !instruction.getNumExplicitDefs() || isFrameRegister(instruction.getOperand(0)))
            return false;
        return any_of(instruction.explicit_uses(), [&](const MachineOperand &operand) {
            return operand.isCPI() || (operand.isGlobal() && operand.getGlobal()->getSection() == slotSection) ||
                   isFrameRegister(operand);
        });
    }

    void confine(MachineInstr &instruction) const {
        ArrayRef<MCOperandInfo> kinds = instruction.getDesc().operands();
        auto isAddressPart = [](const MCOperandInfo &kind) { return kind.OperandType == MCOI::OPERAND_MEMORY; };
        auto parts = count_if(kinds, isAddressPart);
        StringRef opcode = function.getSubtarget().getInstrInfo()->getName(instruction.getOpcode());
        if (parts != PartCount) {
            if (parts || opcode.starts_with("REP_") || opcode.contains("MASKMOV"))
                refuse(instruction, "-fbailey-private cannot confine the instruction " + opcode);
            return;
        }
        MachineOperand *address = &instruction.getOperand(find_if(kinds, isAddressPart) - kinds.begin());

        if (nameOf(address[Segment]) == "SS") {
            address[Segment].setReg(0);
            return;
        }
        if (nameOf(address[Base]) == "RIP")
            return;
        if (isFrameRegister(address[Base])) {
            if (address[Index].getReg())
                refuse(instruction, "-fbailey-private cannot confine an index into the machine stack");
            return;
        }
        if (nameOf(address[Index]).contains("MM"))
            refuse(instruction, "-fbailey-private cannot confine a gather or a scatter");
        for (AddressPart part : {Base, Index})
            if (nameOf(address[part]).starts_with("R"))
                address[part].setReg(registers.getSubReg(address[part].getReg(), lowHalf));
    }

    MachineFunction &function;
    const TargetRegisterInfo &registers;
    bool hasFramePointer;
    unsigned lowHalf = 1;
};

class ConfiningHandler : public AsmPrinterHandler {
    void beginFunction(const MachineFunction *function) override {
        if (function->getFunction().hasFnAttribute(confinedAttribute))
            Confiner(*const_cast<MachineFunction *>(function)).run();
    }
    void endFunction(const MachineFunction * /*function*/) override {}
    void endModule() override {}
};

Target stockTarget;

AsmPrinter *createPrinter(TargetMachine &machine, std::unique_ptr<MCStreamer> &&streamer) {
    AsmPrinter *printer = stockTarget.createAsmPrinter(machine, std::move(streamer));
    printer->addAsmPrinterHandler(std::make_unique<ConfiningHandler>());
    return printer;
}

} // namespace

void hookPrinter() {
    for (const Target &target : TargetRegistry::targets()) {
        if (StringRef(target.getName()) == "x86-64" && !stockTarget.hasTargetMachine()) {
            stockTarget = target;
            TargetRegistry::RegisterAsmPrinter(const_cast<Target &>(target), createPrinter);
        }
    }
}

} // namespace bailey::confine
