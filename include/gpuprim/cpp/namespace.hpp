// The inline namespace that holds the wrappers, such as gpuprim::v1_0.
//
// A minor version may add fields to options and info structs. The linker keeps one copy of each inline function, so
// without this a program with parts from two versions would run one's code on the other's structs.
#pragma once

#include "gpuprim/gpuprim.h"

#define GPUPRIM_DETAIL_PASTE_VERSION(major, minor) v##major##_##minor
#define GPUPRIM_DETAIL_NAME_VERSION(major, minor) GPUPRIM_DETAIL_PASTE_VERSION(major, minor)
#define GPUPRIM_CPP_NAMESPACE GPUPRIM_DETAIL_NAME_VERSION(GPUPRIM_VERSION_MAJOR, GPUPRIM_VERSION_MINOR)
