/* void switch_stack(void **save, void *load): saves the callee-saved registers on one stack and resumes another. */
	.text
	.globl switch_stack
	.type switch_stack, @function
switch_stack:
	.irp register, rbp, rbx, r12, r13, r14, r15
	pushq %\register
	.endr
	movq %rsp, (%rdi)
	movq %rsi, %rsp
	.irp register, r15, r14, r13, r12, rbx, rbp
	popq %\register
	.endr
	ret
	.size switch_stack, . - switch_stack

	.section .note.GNU-stack, "", @progbits
