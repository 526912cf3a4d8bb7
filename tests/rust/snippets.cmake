# Runs the docs' blocks of Rust in one program, which depends on the crate as a user's does. A block is statements, or
# has a `main` that returns a Result.
cmake_minimum_required(VERSION 3.22)
include(${ROOT}/tests/cpp/read_snippets.cmake)

read_snippets(${ROOT} rust)
set(result "Result<(), Box<dyn std::error::Error>>")
foreach(name IN LISTS snippets)
  set(call "")
  if(${name}_text MATCHES "fn main\\(")
    set(call "main()?;\n")
  endif()
  string(APPEND functions "fn ${name}() -> ${result} {\n${${name}_text}${call}Ok(())\n}\n")
  string(APPEND calls "${name}().unwrap();\n")
endforeach()

file(WRITE ${WORK}/src/main.rs "#![deny(warnings)]\n${functions}fn main() {\n${calls}}\n")
file(WRITE ${WORK}/Cargo.toml "[package]
name = 'snippets'
version = '0.0.0'
edition = '2021'

[dependencies]
gpuprim = { path = '${ROOT}/bindings/rust' }
")
file(REMOVE ${WORK}/Cargo.lock)
execute_process(COMMAND ${CARGO} run --offline WORKING_DIRECTORY ${WORK} COMMAND_ERROR_IS_FATAL ANY)
