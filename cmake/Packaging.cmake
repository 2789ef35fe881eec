# Installation, the CMake package, pkg-config and the .deb.
