#include "src/job/provenance.h"

#include "core/topology.h"

#include <fftw3.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if defined(__GNUC__) && !defined(__clang__)
#define COMPILER "GCC " __VERSION__
#else
#define COMPILER __VERSION__ /* the others name themselves */
#endif

/* An MPI library starts its description with its name and version, and may go on for pages. */
static json_t *mpi_version(void)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    MPI_Get_library_version(text, &length);
    return json_stringn(text, strcspn(text, ",\n"));
}

static json_t *date(void)
{
    char text[sizeof "2000-01-01T00:00:00Z"] = "";
    time_t now = time(NULL);
    struct tm parts;
    strftime(text, sizeof text, "%FT%TZ", gmtime_r(&now, &parts));
    return json_string(text);
}

json_t *bf_describe_provenance(void)
{
    bf_topology topology;
    char *binding = NULL;
    bool known = bf_topology_load(&topology) == BF_OK &&
                 hwloc_bitmap_list_asprintf(&binding, topology.mask) >= 0;
    json_t *keys =
        json_pack("{ss so? ss ss? ss? so?}", "compiler", COMPILER, "mpi", mpi_version(), "fftw",
                  fftw_version, "processor", known ? bf_topology_model(&topology) : NULL, "binding",
                  binding, "date", date());
    free(binding);
    bf_topology_release(&topology);
    return keys;
}
