# Somebody else's project, which gets krn from KRN_GIT_URL or else finds it installed.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(KRN_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(krn GIT_REPOSITORY ${KRN_GIT_URL} GIT_TAG ${KRN_GIT_TAG})
  FetchContent_MakeAvailable(krn)
else()
  find_package(krn 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE krn::krn)
