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

  .section .data.rel.ro
  .globl chase_load
chase_load:
  .quad .Lchase_load
  .text
)");
