/* A subcommand accepts flags that it does not use, so that a script can give the same flags to all
 * of them. It warns of those flags. */
#ifndef BF_UNUSED_FLAGS_H
#define BF_UNUSED_FLAGS_H

#include "src/cli/flags.h"

enum { BF_UNUSED_FLAGS_BYTES = 768 };

/* Writes a warning that names the unused flags, or "" if there are none. */
void bf_describe_unused_flags(const char *const given[FLAGS], bf_command command,
                              char warning[BF_UNUSED_FLAGS_BYTES]);

#endif
