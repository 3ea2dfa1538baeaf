/* Compiles a redistribution into one rank's table of messages (core/messages.h). */
#ifndef BF_MESSAGE_TABLES_H
#define BF_MESSAGE_TABLES_H

#include "sixstep/plan/plan.h"

/* With `may_sample`, a table of many owners is only a sample. False if memory runs out; release the
 * table in either case. */
bool bf_make_message_table(const bf_plan *plan, const bf_step *step, int rank, bool may_sample,
                           bf_message_table *table);

#endif
