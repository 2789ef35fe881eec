cmake_minimum_required(VERSION 3.20)
project(configurations CXX)
find_package(krn REQUIRED)

add_library(kernels STATIC)
krn_add_kernels(kernels FILES values.krn $<$<CONFIG:Debug>:${PROJECT_SOURCE_DIR}/debug.krn>
                DEFINES $<$<CONFIG:Debug>:DBG> "$<$<CONFIG:Release>:FAST;LEVEL=3>" "LARGER(a,b)=a>b" $<0:NEVER>
                INCLUDE_DIRECTORIES $<$<CONFIG:Debug>:${PROJECT_SOURCE_DIR}> NATIVE $<$<CONFIG:Debug>:cpu>
                OPTIONS $<$<CONFIG:Debug>:-g>)
