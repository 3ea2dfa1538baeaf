/* The inputs and outputs of a job with many files. It needs no MPI. */
#ifndef BF_FILE_LIST_H
#define BF_FILE_LIST_H

#include "src/job/settings.h"

typedef struct {
    int count;
    char **inputs;  /* the job owns these names */
    char **outputs; /* each is null if the job has no output folder */
} bf_file_list;

/* Names each input's output. Release the list after a failure too. */
bf_status bf_file_list_make(const bigfft_job *job, bf_file_list *list);
void bf_file_list_release(bf_file_list *list);

/* The job of the file at a place in the list. It borrows from `job`, and is not to be destroyed. */
bigfft_job bf_job_of_file(const bigfft_job *job, const bf_file_list *list, int place);

/* Called on one rank. Refuses two outputs that are one file, and an output that would replace an
 * input, under whatever names and with their headers. Then makes the folder, if it is missing. */
bf_status bf_prepare_outputs(const bf_file_list *list, const char *folder);

#endif
