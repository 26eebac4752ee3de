# SPDX-License-Identifier: GPL-2.0-only
# The guides compile their own programs. This puts them before the compiler's warnings and the linter.
add_library(guide_programs OBJECT counters.cpp grid.cpp machine.cpp self_count.cpp)
