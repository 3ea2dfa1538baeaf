/* Flags that are accepted, so that one set serves several commands, but have no effect on one. */
#ifndef BF_UNUSED_FLAGS_H
#define BF_UNUSED_FLAGS_H

#include "src/cli/flags.h"

enum { BF_UNUSED_FLAGS_BYTES = 768 };

/* Writes a warning that names them, or "" if there are none. */
void bf_describe_unused_flags(const char *const given[FLAGS], bf_command command,
                              char warning[BF_UNUSED_FLAGS_BYTES]);

#endif
