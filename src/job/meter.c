#include "src/job/meter.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

/* The shortest RAPL counters wrap around after 65 kJ, so they are read every WATCH_SECONDS. A GPU's
 * counter advances only ten times a second, so the idle power needs half a second. */
enum { WATCH_SECONDS = 10, IDLE_NANOSECONDS = 500 * 1000 * 1000 };

static void *watch(void *context)
{
    bf_meter *meter = context;
    pthread_mutex_lock(&meter->lock);
    while (meter->watched) {
        bf_counters_update(meter->counters);
        pthread_cond_timedwait(&meter->closing, &meter->lock,
                               &(struct timespec){.tv_sec = time(NULL) + WATCH_SECONDS});
    }
    pthread_mutex_unlock(&meter->lock);
    return NULL;
}

static void drop_gpu(bf_counters *counters, uint64_t identity)
{
    bf_counter *gpu = counters->counter[BF_NVML];
    for (int i = 0; i < counters->count[BF_NVML]; i++)
        if (gpu[i].identity == identity)
            gpu[i] = gpu[--counters->count[BF_NVML]];
}

/* A scheduler may let each rank see only its own GPUs, so each GPU is read by the lowest rank of
 * the node that sees it. Returns whether the node has GPUs, all of which can be read. */
static bool divide_gpus(bf_counters *counters, MPI_Comm node)
{
    int rank, ranks;
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &ranks);
    int any[] = {counters && counters->count[BF_NVML], !counters || counters->gpu_unreadable};
    MPI_Allreduce(MPI_IN_PLACE, any, 2, MPI_INT, MPI_LOR, node);
    bool readable = counters && any[0] && !any[1];
    for (int reader = 0; readable && reader < ranks; reader++) {
        struct {
            int64_t count;
            uint64_t identity[BF_MAX_COUNTERS];
        } taken = {.count = counters->count[BF_NVML]};
        for (int i = 0; i < taken.count; i++)
            taken.identity[i] = counters->counter[BF_NVML][i].identity;
        MPI_Bcast(&taken, sizeof taken, MPI_BYTE, reader, node);
        for (int i = 0; rank > reader && i < taken.count; i++)
            drop_gpu(counters, taken.identity[i]);
    }
    if (counters && !readable)
        counters->count[BF_NVML] = 0;
    return readable;
}

/* A sum over only some of the nodes would mislead, so RAPL is used only if every node has it. With
 * RAPL, the GPUs of any node are added. Without it, NVML is used only if every node has it. */
static void agree_on_sources(bf_meter *meter, bool reads_rapl, bool nvml)
{
    bf_counters *counters = meter->counters;
    bool rapl = counters && counters->count[BF_RAPL];
    int any[] = {reads_rapl && !rapl, !nvml, nvml};
    MPI_Allreduce(MPI_IN_PLACE, any, 3, MPI_INT, MPI_LOR, meter->comm);
    meter->uses[BF_RAPL] = !any[0];
    meter->uses[BF_NVML] = meter->uses[BF_RAPL] ? any[2] : !any[1];
    for (int source = 0; counters && source < BF_ENERGY_SOURCES; source++)
        counters->count[source] *= meter->uses[source];
}

void bf_meter_open(bf_meter *meter, MPI_Comm comm)
{
    MPI_Comm node;
    int node_rank;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank);
    *meter = (bf_meter){.comm = comm,
                        .idle_watts = NAN,
                        .counters = malloc(sizeof(bf_counters)),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .closing = PTHREAD_COND_INITIALIZER};
    if (meter->counters)
        bf_counters_open(meter->counters, node_rank == 0);
    agree_on_sources(meter, node_rank == 0, divide_gpus(meter->counters, node));
    MPI_Comm_free(&node);
    double joules = bf_meter_read(meter), seconds = -MPI_Wtime();
    if (isnan(joules))
        return;
    nanosleep(&(struct timespec){.tv_nsec = IDLE_NANOSECONDS}, NULL);
    joules = bf_meter_read(meter) - joules;
    meter->idle_watts = joules / (seconds + MPI_Wtime());
    meter->watched = meter->counters && meter->counters->count[BF_RAPL]; /* only RAPL wraps */
    if (meter->watched && pthread_create(&meter->watcher, NULL, watch, meter)) {
        meter->watched = false;
        meter->counters->joules = NAN;
    }
}

void bf_meter_close(bf_meter *meter)
{
    if (meter->watched) {
        pthread_mutex_lock(&meter->lock);
        meter->watched = false;
        pthread_cond_signal(&meter->closing);
        pthread_mutex_unlock(&meter->lock);
        pthread_join(meter->watcher, NULL);
    }
    if (meter->counters)
        bf_counters_close(meter->counters);
    free(meter->counters);
    meter->counters = NULL;
}

double bf_meter_read(bf_meter *meter)
{
    double joules = 0;
    if (!meter->uses[BF_RAPL] && !meter->uses[BF_NVML])
        return NAN;
    MPI_Barrier(meter->comm);
    if (meter->counters) {
        pthread_mutex_lock(&meter->lock);
        bf_counters_update(meter->counters);
        joules = meter->counters->joules;
        pthread_mutex_unlock(&meter->lock);
    }
    MPI_Allreduce(MPI_IN_PLACE, &joules, 1, MPI_DOUBLE, MPI_SUM, meter->comm);
    return joules;
}
