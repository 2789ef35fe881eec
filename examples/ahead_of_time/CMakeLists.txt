# A project of its own: copy this folder to start one.
if(NOT TARGET krn::krn)
  cmake_minimum_required(VERSION 3.20)
  project(particles CXX)
  find_package(krn REQUIRED)
endif()

add_executable(ahead_of_time main.cpp)
krn_add_kernels(ahead_of_time NAME particles FILES step.krn forces.krn DEFINES STEPS=4 NATIVE ptx)
