# SPDX-License-Identifier: GPL-2.0-only
# The model under sanitizers. libFuzzer needs clang, so these have a build directory of their own.
get_target_property(model_sources model SOURCES)
list(FILTER model_sources EXCLUDE REGEX statistics)
list(TRANSFORM model_sources PREPEND ${CMAKE_SOURCE_DIR}/softpmu/)
find_package(fmt REQUIRED)

function(sanitized_model name sanitizers)
  add_library(${name} STATIC ${model_sources} fuzz/wild_guest.cpp)
  target_include_directories(${name} PUBLIC . ../softpmu)
  target_compile_definitions(${name} PUBLIC _GLIBCXX_ASSERTIONS)
  target_compile_options(${name} PUBLIC -O1 -g2 -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  target_link_options(${name} PUBLIC -fsanitize=${sanitizers})
  target_link_libraries(${name} PRIVATE fmt::fmt)
endfunction()

sanitized_model(fuzzed_model fuzzer,address,undefined)
sanitized_model(raced_model thread)

foreach(name registers replay)
  add_executable(fuzz_${name} fuzz/${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_model)
endforeach()
add_executable(race_threads fuzz/threads.cpp)
target_link_libraries(race_threads PRIVATE raced_model)

add_custom_target(test-programs DEPENDS fuzz_registers fuzz_replay race_threads)
