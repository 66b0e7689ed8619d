	.text
	.globl add_seven
	.type add_seven, @function
add_seven:
	leal 7(%rdi), %eax
	ret
	.size add_seven, . - add_seven

/* No type, size, unwind table or exported name: hand-written assembly often has none. */
.Ladd_nine:
	leal 9(%rdi), %eax
	ret

	.globl hidden_function
hidden_function:
	leaq .Ladd_nine(%rip), %rax
	ret

	.globl call_from_assembly
call_from_assembly:
	jmp *%rsi

	.data
	.balign 8
	.globl assembly_table
assembly_table:
	.quad add_seven, .Ladd_nine

	.section .note.GNU-stack, "", @progbits
