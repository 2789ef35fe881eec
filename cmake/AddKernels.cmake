# krn_add_kernels(TARGET FILES file... [NAME name] [DEFINES define...] [INCLUDE_DIRECTORIES folder...]
#                 [NATIVE native-target...] [OPTIONS krnc-option...])
#
# Compiles the files into one program and links it into TARGET, which can then include NAME.h. NAME is also the
# header's namespace, and is TARGET_kernels by default.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)

function(krn_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" NAME "FILES;DEFINES;INCLUDE_DIRECTORIES;NATIVE;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_FILES)
    message(FATAL_ERROR "krn_add_kernels takes a target, then FILES and at least one file")
  endif()
  get_target_property(home ${target} SOURCE_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    message(FATAL_ERROR "krn_add_kernels must be called in the folder that creates ${target}")
  endif()
  if(NOT arg_NAME)
    string(MAKE_C_IDENTIFIER ${target}_kernels arg_NAME)
  endif()

  foreach(paths arg_FILES arg_INCLUDE_DIRECTORIES)
    list(TRANSFORM ${paths} PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[^/$]")
  endforeach()
  # A generator expression gives its values only later, and may give none or several, so the prefixes are added then.
  # The lists go through properties, where a comma or a bracket in them is only text.
  set(flags "")
  set(keywords FILES DEFINES INCLUDE_DIRECTORIES NATIVE OPTIONS)
  set(prefixes "" -D -I --native= "")
  foreach(keyword prefix IN ZIP_LISTS keywords prefixes)
    set(property KRN_${arg_NAME}_${keyword})
    set_property(TARGET ${target} PROPERTY ${property} "${arg_${keyword}}")
    set(values "$<FILTER:$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},${property}>>,INCLUDE,.>")
    list(APPEND flags "$<$<NOT:$<STREQUAL:${values},>>:${prefix}$<JOIN:${values},$<SEMICOLON>${prefix}>>")
  endforeach()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels)
  set(stem ${folder}/${arg_NAME})
  add_custom_command(
    OUTPUT ${stem}.o ${stem}.h
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND krn::krnc "${flags}" --emit=obj --name=${arg_NAME} --header=${stem}.h -MD -o ${stem}.o
    DEPENDS krn::krnc ${arg_FILES}
    DEPFILE ${stem}.d
    COMMENT "Compiling the kernels ${arg_NAME}"
    COMMAND_EXPAND_LISTS VERBATIM)
  if(arg_NATIVE AND TARGET ze_krn) # In krn's own build, the driver that makes native code may not exist yet.
    add_custom_command(OUTPUT ${stem}.o APPEND DEPENDS ze_krn)
  endif()

  target_sources(${target} PRIVATE ${stem}.o ${stem}.h)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${folder}>)
  # Not target_link_libraries, whose keyword form would forbid the caller its plain form.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES krn::krn)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES krn::krn)
  set_property(TARGET ${target} PROPERTY LINKER_LANGUAGE CXX)
endfunction()

cmake_policy(POP)
