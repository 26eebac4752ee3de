# SPDX-License-Identifier: GPL-2.0-only
find_package(PkgConfig REQUIRED)
pkg_check_modules(glib REQUIRED glib-2.0)

add_library(common STATIC common/channel.cpp common/posix.cpp)
target_include_directories(common PUBLIC .)

add_library(model STATIC
  model/amd_counters.cpp model/amd_cpu.cpp model/core.cpp model/ibs_fetch.cpp model/ibs_op.cpp
  model/memory_system.cpp model/preset.cpp model/statistics.cpp model/tlb.cpp model/x86_decode.cpp)
target_include_directories(model PUBLIC .)
target_link_libraries(model PRIVATE nlohmann_json::nlohmann_json)

add_library(plugin MODULE plugin/arguments.cpp plugin/plugin.cpp)
target_include_directories(plugin SYSTEM PRIVATE ${LIB_DIR}/qemu/include ${glib_INCLUDE_DIRS})
# Each guest access calls into QEMU, and a PLT stub would add a jump to each.
target_compile_options(plugin PRIVATE -fno-plt)
target_link_libraries(plugin PRIVATE model fmt::fmt)
set_target_properties(plugin PROPERTIES
  PREFIX "" OUTPUT_NAME softpmu-plugin LIBRARY_OUTPUT_DIRECTORY ${LIB_DIR})

add_library(runner STATIC
  runner/command_line.cpp runner/console_log.cpp runner/host.cpp runner/installation.cpp
  runner/launch_plan.cpp runner/qemu_process.cpp runner/session.cpp)
target_compile_definitions(runner PRIVATE SOFTPMU_VERSION="${PROJECT_VERSION}")
target_link_libraries(runner PUBLIC common model fmt::fmt PRIVATE CLI11::CLI11)

add_executable(softpmu runner/main.cpp)
target_link_libraries(softpmu PRIVATE runner)
set_target_properties(softpmu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${BUILD_DIR}/bin)

add_executable(init guest/command.cpp guest/init.cpp guest/system.cpp)
target_link_libraries(init PRIVATE common)
target_link_options(init PRIVATE -static -s)
add_custom_command(OUTPUT ${LIB_DIR}/x86_64/initramfs.cpio
  COMMAND ${CMAKE_COMMAND} -E make_directory ${LIB_DIR}/x86_64
  COMMAND echo init | cpio --quiet -o -H newc -R 0:0 -O ${LIB_DIR}/x86_64/initramfs.cpio
  DEPENDS init VERBATIM)
add_custom_target(initramfs ALL DEPENDS ${LIB_DIR}/x86_64/initramfs.cpio)
