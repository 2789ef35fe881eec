# Installation, the CMake package, pkg-config, the archive and the .deb. Every installed file finds the others by a
# relative path, so the tree can be moved.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/krn)
install(TARGETS krn_library krnc EXPORT krn)
install(TARGETS ze_krn krn_opencl krn krn-opt)
install(DIRECTORY runtime/include/krn TYPE INCLUDE)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

install(EXPORT krn NAMESPACE krn:: FILE krnTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/krnConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/krnConfig.cmake cmake/AddKernels.cmake ${PROJECT_BINARY_DIR}/krnConfigVersion.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/krn.pc.in krn.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/krn.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(llvm_library ${KRN_LLVM-${llvm_major}_LIBRARY})
  configure_file(cmake/bundle.cmake.in bundle.cmake @ONLY)
  set(archive krn-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  add_custom_target(dist
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${archive}
    COMMAND ${CMAKE_COMMAND} -D tree=${PROJECT_BINARY_DIR}/${archive} -P bundle.cmake
    COMMAND tar --create --xz --owner=0 --group=0 --mode=a+rX --sort=name --file ${archive}.partial ${archive}
    COMMAND ${CMAKE_COMMAND} -E rename ${archive}.partial ${archive}.tar.xz
    COMMENT "Writing ${PROJECT_BINARY_DIR}/${archive}.tar.xz"
    VERBATIM)
  add_dependencies(dist krn_library ze_krn krn_opencl krn krnc krn-opt)

  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The krn project" CACHE STRING "The maintainer that the .deb names")
  set(CPACK_PACKAGE_DESCRIPTION "Compiles OpenCL C kernels to SPIR-V, and runs them through Level Zero on CPUs and GPUs.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_PROVIDES opencl-icd)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ocl-icd-libopencl1)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS libze-dev)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # which also has the package run ldconfig
  set(CPACK_STRIP_FILES ON)
  # OpenCL's loader reads /etc whatever the prefix, so only the .deb registers the driver.
  set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_BINARY_DIR}/register_opencl.cmake)
  file(CONFIGURE OUTPUT ${CPACK_PRE_BUILD_SCRIPTS} @ONLY CONTENT [[
    file(WRITE "${CPACK_TEMPORARY_DIRECTORY}/etc/OpenCL/vendors/krn.icd" "/usr/@CMAKE_INSTALL_LIBDIR@/libkrn_opencl.so\n")
  ]])
  include(CPack)
endif()
