# SPDX-License-Identifier: GPL-2.0-only
# The model under sanitizers. libFuzzer needs clang, so these have a build directory of their own.
get_target_property(model_sources model SOURCES)
list(FILTER model_sources EXCLUDE REGEX "/statistics.cpp$|/model/presets/")
find_package(fmt REQUIRED)

# Built once and without sanitizers, under which its JSON library would take longest of all.
file(GLOB preset_sources CONFIGURE_DEPENDS ../softpmu/model/presets/*.cpp)
add_library(preset_reader OBJECT ${preset_sources})
target_include_directories(preset_reader PRIVATE ../softpmu)
target_link_libraries(preset_reader PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

function(sanitized_model name sanitizers)
  add_library(${name} STATIC ${model_sources} fuzz/wild_guest.cpp)
  target_include_directories(${name} PUBLIC . ../softpmu)
  target_compile_definitions(${name} PUBLIC _GLIBCXX_ASSERTIONS)
  target_compile_options(${name} PUBLIC -O1 -g2 -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  target_link_options(${name} PUBLIC -fsanitize=${sanitizers})
  target_link_libraries(${name} PRIVATE preset_reader fmt::fmt Zydis capstone)
endfunction()

sanitized_model(fuzzed_model fuzzer,address,undefined)
sanitized_model(raced_model thread)

foreach(name presets registers replay)
  add_executable(fuzz_${name} fuzz/${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_model)
endforeach()
add_executable(race_threads fuzz/threads.cpp)
target_link_libraries(race_threads PRIVATE raced_model)

add_custom_target(test-programs DEPENDS fuzz_presets fuzz_registers fuzz_replay race_threads)
