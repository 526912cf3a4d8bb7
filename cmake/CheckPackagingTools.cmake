# Run by cpack for each format. Without dpkg-shlibdeps it would make a Debian package that depends on nothing.
if(CPACK_GENERATOR STREQUAL "DEB")
  find_program(shlibdeps dpkg-shlibdeps)
  if(NOT shlibdeps)
    message(FATAL_ERROR "A .deb needs dpkg-shlibdeps (Debian: dpkg-dev); cpack -G TGZ makes only the tarball")
  endif()
endif()
