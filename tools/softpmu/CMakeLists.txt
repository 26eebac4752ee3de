# SPDX-License-Identifier: GPL-2.0-only
add_library(common STATIC common/elf_file.cpp common/channel.cpp common/files.cpp common/posix.cpp)
target_include_directories(common PUBLIC .)

add_executable(init
  guest/command.cpp guest/hints.cpp guest/init.cpp guest/interpreter.cpp guest/jit_maps.cpp
  guest/kernel_symbols.cpp guest/lacks.cpp guest/losses.cpp guest/mounts.cpp guest/system.cpp)
target_link_libraries(init PRIVATE common)
target_link_options(init PRIVATE -static -s)
set(initramfs ${LIB_DIR}/${ARCH}/initramfs.cpio)
add_custom_command(OUTPUT ${initramfs}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${LIB_DIR}/${ARCH}
  COMMAND echo init | cpio --quiet -o -H newc -R 0:0 -O ${initramfs}
  DEPENDS init VERBATIM)
add_custom_target(initramfs ALL DEPENDS ${initramfs})

if(CMAKE_CROSSCOMPILING)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(glib REQUIRED glib-2.0)

# In the order of `softpmu cpus`.
foreach(preset zen2 zen3 zen4 zen5 haswell skylake skylake-server icelake-server sapphire-rapids
    neoverse-n2 neoverse-v3)
  set(preset_file model/presets/built_in/${preset}.json)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_file})
  file(READ ${preset_file} preset_text)
  string(APPEND preset_literals "R\"json(${preset_text})json\",")
endforeach()
configure_file(model/presets/built_in.cpp.in built_in.cpp @ONLY)

file(GLOB_RECURSE model_sources CONFIGURE_DEPENDS model/*.cpp)
add_library(model STATIC ${model_sources} ${CMAKE_CURRENT_BINARY_DIR}/built_in.cpp)
target_include_directories(model PUBLIC .)
target_link_libraries(model PRIVATE fmt::fmt nlohmann_json::nlohmann_json Zydis capstone)

# In its loop over a block, the vectoriser only adds moves.
set_source_files_properties(model/timing/timing.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)

add_library(plugin OBJECT plugin/arguments.cpp plugin/feed.cpp plugin/plugin.cpp plugin/twin.cpp)
target_include_directories(plugin SYSTEM PUBLIC ${LIB_DIR}/x86_64/qemu/include ${glib_INCLUDE_DIRS})
# A PLT stub would add a jump to each page walk, and the vectoriser only adds moves to the tally.
target_compile_options(plugin PRIVATE -fno-plt -fno-tree-vectorize)
target_link_libraries(plugin PUBLIC common model fmt::fmt)

foreach(guest x86_64 arm64)
  # For softpmu doctor, and for users who have no checkout.
  set(fragments ${CHECKOUT}/configs/required.config ${CHECKOUT}/configs/required-${guest}.config)
  add_custom_command(OUTPUT ${LIB_DIR}/${guest}/required.config
    COMMAND ${CMAKE_COMMAND} -E make_directory ${LIB_DIR}/${guest}
    COMMAND cat ${fragments} > ${LIB_DIR}/${guest}/required.config
    DEPENDS ${fragments} VERBATIM)
  add_custom_target(required-${guest} ALL DEPENDS ${LIB_DIR}/${guest}/required.config)

  add_library(plugin-${guest} MODULE plugin/${guest}.cpp)
  target_link_libraries(plugin-${guest} PRIVATE plugin)
  set_target_properties(plugin-${guest} PROPERTIES
    PREFIX "" OUTPUT_NAME softpmu-plugin LIBRARY_OUTPUT_DIRECTORY ${LIB_DIR}/${guest})
endforeach()

file(GLOB_RECURSE runner_sources CONFIGURE_DEPENDS runner/*.cpp)
list(FILTER runner_sources EXCLUDE REGEX /main.cpp$)
add_library(runner STATIC ${runner_sources})
# It spends its time waiting for the guest, and optimising it would triple its build.
target_compile_options(runner PRIVATE -O0)
target_compile_definitions(runner PRIVATE SOFTPMU_VERSION="${PROJECT_VERSION}")
target_link_libraries(runner PUBLIC common model fmt::fmt
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(softpmu runner/command_line/main.cpp)
target_link_libraries(softpmu PRIVATE runner)
set_target_properties(softpmu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${BUILD_DIR}/bin)
