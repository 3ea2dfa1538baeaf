# A user's project. LANGUAGES are those that it enables, and REQUEST follows the package's name.
cmake_minimum_required(VERSION 3.13)
project(client LANGUAGES ${LANGUAGES})
find_package(bigfft ${REQUEST} REQUIRED)
find_package(bigfft ${REQUEST} REQUIRED) # as a subproject would

set(tests ${CMAKE_CURRENT_SOURCE_DIR}/../..)
if("C" IN_LIST LANGUAGES)
  add_executable(tone ${tests}/../examples/tone.c)
  target_link_libraries(tone PRIVATE bigfft::bigfft m)
endif()
if("CXX" IN_LIST LANGUAGES)
  add_executable(constant constant.cpp)
  target_link_libraries(constant PRIVATE bigfft::bigfft)
endif()
if("Fortran" IN_LIST LANGUAGES)
  # This program was written for release 1.0, and calls every procedure of its module.
  add_executable(released ${tests}/compatibility/programs/client.f90)
  target_link_libraries(released PRIVATE bigfft::fortran)
endif()
