# SPDX-License-Identifier: GPL-2.0-only
# The root Makefile drives this, after it has built QEMU, whose headers the plugin needs.
cmake_minimum_required(VERSION 3.25)
project(softpmu VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-O2 -g1 -Wall -Wextra -Wshadow -Werror)

cmake_path(GET CMAKE_BINARY_DIR PARENT_PATH BUILD_DIR)
cmake_path(GET CMAKE_SOURCE_DIR PARENT_PATH CHECKOUT)
set(LIB_DIR ${BUILD_DIR}/lib/softpmu)

# A cross build makes only what runs inside an arm64 guest.
if(CMAKE_CROSSCOMPILING)
  set(ARCH arm64)
else()
  set(ARCH x86_64)
endif()

enable_testing()
add_subdirectory(softpmu)
add_subdirectory(guides EXCLUDE_FROM_ALL)
add_subdirectory(testing EXCLUDE_FROM_ALL)
