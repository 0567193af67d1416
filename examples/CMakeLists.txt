cmake_minimum_required(VERSION 3.16)
project(hone-examples C CXX)

find_package(Hone 0.1 REQUIRED)
find_package(Threads REQUIRED)
link_libraries(Hone::hone Threads::Threads)

foreach(name first application any_size)
  add_executable(${name} ${name}.cpp)
endforeach()
add_executable(any_size_c any_size.c)

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/scale.hone")
  add_executable(embedded any_size.c)
  target_compile_definitions(embedded PRIVATE EMBEDDED)
  hone_embed(embedded scale.hone)
endif()
