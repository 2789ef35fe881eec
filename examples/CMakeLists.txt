# Each source file here is one program in build/examples, and each folder is a project of its own.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  list(FILTER sources EXCLUDE REGEX /mpi_ranks.cpp$)
endif()

foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE krn::krn)
endforeach()
target_link_libraries(raw_level_zero PRIVATE deps::ze_loader)
if(MPI_FOUND)
  target_link_libraries(mpi_ranks PRIVATE MPI::MPI_CXX)
endif()

file(GLOB projects CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(project ${projects})
  cmake_path(GET project PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  add_subdirectory(${folder} ${name}.dir) # its program may have the folder's name
endforeach()
