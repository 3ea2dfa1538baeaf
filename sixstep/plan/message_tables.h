/* Works out one rank's messages in a redistribution, by intersecting portions with distributions.
 */
#ifndef BF_MESSAGE_TABLES_H
#define BF_MESSAGE_TABLES_H

#include "sixstep/plan/plan.h"

/* False if memory runs out. Release the table in either case. */
bool bf_make_message_table(const bf_plan *plan, const bf_step *step, int rank,
                           bf_message_table *table);

#endif
