/* Moves a rank's part of a panel between its array and the files of a job out of core. The threads
 * take it in blocks that fit their caches, and convert, twiddle, transpose and probe each there. */
#ifndef BF_PANEL_TRANSFER_H
#define BF_PANEL_TRANSFER_H

#include "core/roots.h"
#include "sixstep/plan/out_of_core.h"
#include "src/io/output.h"
#include "src/job/file_probe.h"

typedef struct {
    const bf_out_of_core_plan *plan;
    int sweep, threads;
    bf_input *input;
    const bf_file *scratch;
    const bf_output *output;    /* null if the result is only verified */
    bf_roots roots;             /* of the split axis's length */
    const bf_file_probe *probe; /* of the input and of the output; null without verification */
    char *array;
    bf_box held[BF_SIDES]; /* this rank's box of the first panel, with its addresses in the array */
} bf_panel_files;

/* What is summed over panels, in any order. Probes do not show a single damaged element of the
 * scratch, so that has a checksum. Writing adds to it and reading subtracts, so it ends as 0. */
typedef struct {
    bf_probe_sums probes[BF_SIDES]; /* of the input and the output */
    uint64_t scratch_checksum;
} bf_panel_sums;

/* Reads a panel's source, or writes its target, and adds its elements to `sums`. */
bf_status bf_transfer_panel(const bf_panel_files *files, bf_side side, int64_t panel,
                            bf_panel_sums *sums);

/* Lets the system read a panel's source into its cache. This uses no thread but the caller's. */
void bf_read_panel_ahead(const bf_panel_files *files, int64_t panel);

/* Waits until the storage has what this rank has written in the sweep. */
bf_status bf_flush_panels(const bf_panel_files *files);

#endif
