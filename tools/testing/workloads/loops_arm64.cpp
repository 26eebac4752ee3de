// SPDX-License-Identifier: GPL-2.0-only
// In assembly, so that no compiler changes the counts.
asm(R"(
  .text
  .macro function name
  .globl \name
  .type \name, %function
\name:
  .endm

function chase
.Lchase_load:
  ldr x0, [x0]
  subs x1, x1, #1
  b.ne .Lchase_load
  ret
  .size chase, . - chase

function count_down
  subs x0, x0, #1
  b.ne count_down
  ret
  .size count_down, . - count_down

function branch_walk
  mov x15, x30
  mov x9, #5
  adr x10, called_indirectly
  adr x11, 3f
  mov x12, #0x1234
1:
  bl called_always
  subs x9, x9, #1
  b.ne 2f
  mov x9, #5
  bl called_one_in_five
2:
  blr x10
  br x11
  udf #0
3:
  b 4f
  udf #0
4:
  eor x12, x12, x12, lsl #13
  eor x12, x12, x12, lsr #7
  eor x12, x12, x12, lsl #17
  tbz x12, #20, 5f
  nop
5:
  subs x0, x0, #1
  b.ne 1b
  ret x15
  .size branch_walk, . - branch_walk

  .irp name, called_always, called_one_in_five, called_indirectly
function \name
  ret
  .size \name, . - \name
  .endr
.Lwalk_end:

  .section .data.rel.ro
  .balign 8
  .globl chase_load, branch_walk_end
chase_load:
  .quad .Lchase_load
branch_walk_end:
  .quad .Lwalk_end
  .text
)");
