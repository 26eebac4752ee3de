// SPDX-License-Identifier: GPL-2.0-only
// In assembly, so that no compiler changes the counts.
asm(R"(
  .text
  .globl chase, count_down
  .type chase, @function
chase:
  mov %rdi, %rax
.Lchase_load:
  mov (%rax), %rax
  dec %rsi
  jnz .Lchase_load
  ret
  .size chase, . - chase

  .type count_down, @function
count_down:
  dec %rdi
  jnz count_down
  ret
  .size count_down, . - count_down

  .macro function name
  .globl \name
  .type \name, @function
\name:
  .endm

function branch_walk
  mov $5, %r8d
  lea called_indirectly(%rip), %r9
  lea 3f(%rip), %r10
  mov $0x1234, %r11d
1:
  call called_always
  dec %r8d
  jnz 2f
  mov $5, %r8d
  call called_one_in_five
2:
  call *%r9
  jmp *%r10
  ud2
3:
  jmp 4f
  ud2
4:
  .irp shift, "shl $13", "shr $7", "shl $17"
  mov %r11, %rax
  \shift, %rax
  xor %rax, %r11
  .endr
  bt $20, %r11
  jae 5f
  nop
5:
  dec %rdi
  jnz 1b
  ret
  .size branch_walk, . - branch_walk

  .irp name, called_always, called_one_in_five, called_indirectly
function \name
  ret
  .size \name, . - \name
  .endr
.Lwalk_end:

function probe_values
  mov $0, %eax
.Lprobe_load:
  add (%rdi), %rax
  lea 8(%rdi), %rdi
  or $-1, %rax
  dec %rsi
  jnz probe_values
  ret
  .size probe_values, . - probe_values

  .macro descend level, next
function descend_\level
  push %rdi
  call count_down
  pop %rdi
  .if \level < 48
  call descend_\next
  .endif
  ret
  .size descend_\level, . - descend_\level
  .endm
  .altmacro
  .set .Llevel, 1
  .rept 48
  descend %.Llevel, %(.Llevel + 1)
  .set .Llevel, .Llevel + 1
  .endr
  .noaltmacro

  .section .data.rel.ro
  .balign 8
  .globl chase_load, branch_walk_end, probe_load
branch_walk_end:
  .quad .Lwalk_end
probe_load:
  .quad .Lprobe_load
chase_load:
  .quad .Lchase_load
  .text
)");
