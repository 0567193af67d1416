cmake_minimum_required(VERSION 3.16)
project(hone-examples CXX)

find_package(Hone 0.1 REQUIRED)

foreach(name first application)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE Hone::hone)
endforeach()
