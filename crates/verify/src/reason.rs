//! Why a file or an instruction is rejected.

use iced_x86::{Mnemonic, Register};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("it has no code that was built with -fbailey-private")]
    NoUntrustedCode,
    #[error("it is not position-independent, so it would lie in the public region")]
    FixedAddresses,
    #[error("its code can change: it has text relocations, or a segment that is writable and executable")]
    WritableCode,
    #[error("it asks for an executable stack; link with -z noexecstack")]
    ExecutableStack,
    #[error("the magic number is not part of a valid prefix")]
    Prefix,
    #[error("it is neither confined nor declared trusted; build its file with -fbailey-private or -fbailey-trusted")]
    NotDeclared,
    #[error("it branches on private data; avoid that, or give it BAILEY_MAY_BRANCH, or pass --allow-branches")]
    Branches,

    #[error("an access to memory is not confined to a region")]
    Unconfined,
    #[error("an access to the machine stack is outside the function's own frame")]
    OutsideFrame,
    #[error("an access to the file's own memory is not a load of read-only data")]
    TrustedMemory,
    #[error("private data is stored in public memory")]
    PrivateStore,
    #[error("a store to public memory has a private address")]
    PrivateAddress,
    #[error("private data is loaded into the x87 control word")]
    PrivateControlWord,

    #[error("{} may hold private data, and the callee takes it for public", lower(.0))]
    PrivateArgument(Register),
    #[error("{} may hold private data, and the caller takes it for public", lower(.0))]
    PrivateResult(Register),
    #[error("a tail call's target promises less about its results than this function does")]
    TailCallResults,
    #[error("{} is not restored for the caller", lower(.0))]
    NotRestored(Register),
    #[error("an indirect call or jump has an unchecked target")]
    UncheckedTarget,
    #[error("a direct call goes to code that has no prefix")]
    CallWithoutPrefix,
    #[error("control leaves the function other than by a call or a return")]
    LeavesFunction,
    #[error("a portal's description is writable, or disagrees with itself")]
    Portal,
    #[error("the frame moves or ends while a longjmp could still return to it")]
    LiveJump,

    #[error("the stack pointer changes in a way that cannot be bounded")]
    StackPointer,
    #[error("the stack grows by more than a page without touching it, and could skip its guard")]
    SkipsStackGuard,
    #[error("the depth of the x87 stack cannot be followed")]
    X87Stack,
    #[error("a system call")]
    SystemCall,
    #[error("a change to a segment register or its base")]
    SegmentChange,
    #[error("the bytes are not an instruction")]
    Undecodable,
    #[error("the instruction {} is not allowed in this form", lower(.0))]
    Instruction(Mnemonic),
    #[error("the function is past the verifier's limits on size; split it")]
    TooComplex,
}

fn lower(name: &impl std::fmt::Debug) -> String {
    format!("{name:?}").to_lowercase()
}
