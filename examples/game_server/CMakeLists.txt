cmake_minimum_required(VERSION 3.16)
project(game_server LANGUAGES CXX)

set(RINGFLAKE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/../.." CACHE PATH "A checkout of ringflake")
set(RINGFLAKE_TARGET_DIR "${RINGFLAKE_DIR}/target" CACHE PATH "Where Cargo builds it")
set(ringflake_library "${RINGFLAKE_TARGET_DIR}/release/libringflake.a")

find_program(CARGO cargo)
if(NOT CARGO)
  message(FATAL_ERROR "Building ringflake needs cargo on the PATH")
endif()
find_package(Threads REQUIRED)

# Runs on every build, since only Cargo knows whether the library is up to date.
add_custom_target(ringflake_build
  COMMAND "${CARGO}" rustc --release --lib --crate-type staticlib,cdylib --features capi,sqlite
          --target-dir "${RINGFLAKE_TARGET_DIR}"
  WORKING_DIRECTORY "${RINGFLAKE_DIR}"
  BYPRODUCTS "${ringflake_library}"
  USES_TERMINAL VERBATIM)

add_library(ringflake STATIC IMPORTED)
add_dependencies(ringflake ringflake_build)
set_target_properties(ringflake PROPERTIES IMPORTED_LOCATION "${ringflake_library}")
target_include_directories(ringflake INTERFACE "${RINGFLAKE_DIR}/src/capi")
target_link_libraries(ringflake INTERFACE Threads::Threads ${CMAKE_DL_LIBS} m)

add_executable(game_server main.cpp)
target_compile_features(game_server PRIVATE cxx_std_17)
target_link_libraries(game_server PRIVATE ringflake)
