#include "src/io/hdf5/ranges.h"

#include "src/io/hdf5/reader.h"

#include <stdlib.h>
#include <string.h>

enum {
    CACHE_BYTES = BF_HDF5_CACHE_BYTES,
    WINDOW_BYTES = CACHE_BYTES / 2,
    CACHE_SLOTS = 65521,  /* a prime, for the cache's hash table */
    CHUNKS_A_CALL = 1024, /* libhdf5 allocates some KiB for each chunk that a call touches */
};

typedef struct {
    hsize_t start[BF_MAX_AXES], count[BF_MAX_AXES];
} hyperslab;

static double chunks_in_layer(const bf_hdf5_ranges *self)
{
    double chunks = 1;
    bool later = false;
    for (int a = 0; a < self->axes; a++) {
        chunks *= later ? (double)bf_ceil_div(self->length[a], self->chunk[a]) : 1;
        later |= bf_min(self->chunk[a], self->length[a]) > 1;
    }
    return chunks;
}

/* Without a cache, libhdf5 reads just the wanted parts of an uncompressed chunk. A compressed chunk
 * that is a whole layer is kept whatever its size, since unpacking it takes that memory anyway. */
static size_t choose_cache(bf_hdf5_ranges *self, bool compressed, double chunk_bytes)
{
    double chunks = chunks_in_layer(self);
    bool fits = chunks * chunk_bytes <= CACHE_BYTES;
    if (chunks == 1)
        return compressed ? (size_t)bf_max(CACHE_BYTES, (int64_t)chunk_bytes) : 0;
    self->uses_windows = compressed && !fits;
    return fits ? CACHE_BYTES : 0;
}

/* A dataset's cache is fixed when it is opened, so it is opened again. */
static void set_up_chunks(bf_hdf5_ranges *self, hid_t creation, hid_t place, const char *name)
{
    hsize_t chunk[BF_MAX_AXES] = {0};
    H5Pget_chunk(creation, self->axes, chunk);
    BF_SCOPED stored = H5Dget_type(self->dataset);
    double chunk_bytes = (double)H5Tget_size(stored);
    for (int a = 0; a < self->axes; a++) {
        self->chunk[a] = bf_max((int64_t)chunk[a], 1);
        chunk_bytes *= (double)chunk[a];
    }
    BF_SCOPED access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, CACHE_SLOTS,
                       choose_cache(self, H5Pget_nfilters(creation) > 0, chunk_bytes), 0);
    bf_hdf5_release(&self->dataset);
    self->dataset = H5Dopen2(place, name, access);
}

void bf_hdf5_ranges_open(bf_hdf5_ranges *self, hid_t place, const char *name, hid_t type,
                         const bf_contents *contents)
{
    *self = (bf_hdf5_ranges){.dataset = H5Dopen2(place, name, H5P_DEFAULT),
                             .type = H5Tcopy(type),
                             .element_bytes = (int64_t)H5Tget_size(type),
                             .axes = contents->dimensions};
    int64_t stride = 1;
    for (int a = self->axes - 1; a >= 0; a--) {
        self->length[a] = self->chunk[a] = contents->length[a];
        self->stride[a] = stride;
        stride *= self->length[a];
    }
    BF_SCOPED creation = H5Dget_create_plist(self->dataset);
    if (H5Pget_layout(creation) == H5D_CHUNKED)
        set_up_chunks(self, creation, place, name);
}

void bf_hdf5_ranges_close(bf_hdf5_ranges *self)
{
    bf_hdf5_release(&self->dataset);
    bf_hdf5_release(&self->type);
    free(self->window[0].data);
    free(self->window[1].data);
    *self = (bf_hdf5_ranges){0};
}

/* Reads a part of the hyperslab `whole`, all of which `data` has room for. A part that touches many
 * chunks is halved at a chunk's edge. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void read_part(const bf_hdf5_ranges *self, const hyperslab *whole, hyperslab part,
                      char *data)
{
    hsize_t within[BF_MAX_AXES], touched = 1, most = 0, middle = 0;
    int axis = 0;
    for (int a = 0; a < self->axes; a++) {
        hsize_t chunk = (hsize_t)self->chunk[a], first = part.start[a] / chunk;
        hsize_t chunks = (part.start[a] + part.count[a] - 1) / chunk - first + 1;
        within[a] = part.start[a] - whole->start[a];
        touched *= chunks;
        if (chunks > most)
            most = chunks, axis = a, middle = (first + chunks / 2) * chunk;
    }
    if (touched > CHUNKS_A_CALL) {
        hyperslab rest = part;
        part.count[axis] = middle - part.start[axis];
        rest.count[axis] -= part.count[axis];
        rest.start[axis] = middle;
        read_part(self, whole, part, data);
        read_part(self, whole, rest, data);
    } else if (!bf_hdf5_failed()) {
        BF_SCOPED in_file = H5Dget_space(self->dataset);
        BF_SCOPED in_memory = H5Screate_simple(self->axes, whole->count, NULL);
        if (H5Sget_simple_extent_type(in_file) != H5S_SCALAR)
            H5Sselect_hyperslab(in_file, H5S_SELECT_SET, part.start, NULL, part.count, NULL);
        H5Sselect_hyperslab(in_memory, H5S_SELECT_SET, within, NULL, part.count, NULL);
        if (!bf_hdf5_failed())
            H5Dread(self->dataset, self->type, in_memory, in_file, H5P_DEFAULT, data);
    }
}

/* A range is a few hyperslabs, each of which has whole steps along one axis. Elements that were
 * never written and have no fill value are left alone by libhdf5; h5py gives zeros for them. */
static void read_directly(const bf_hdf5_ranges *self, bf_range elements, char *data)
{
    memset(data, 0, (size_t)(bf_length(elements) * self->element_bytes));
    for (int64_t at = elements.begin; at < elements.end && !bf_hdf5_failed();) {
        int axis = 0;
        while (at % self->stride[axis] || elements.end - at < self->stride[axis])
            axis++;
        hyperslab slab = {0};
        for (int a = 0; a < self->axes; a++) {
            slab.start[a] = (hsize_t)(at / self->stride[a] % self->length[a]);
            slab.count[a] = a < axis ? 1 : (hsize_t)self->length[a];
        }
        int64_t steps = bf_min(self->length[axis] - (int64_t)slab.start[axis],
                               (elements.end - at) / self->stride[axis]);
        slab.count[axis] = (hsize_t)steps;
        read_part(self, &slab, slab, data + (at - elements.begin) * self->element_bytes);
        at += steps * self->stride[axis];
    }
}

/* A window is one hyperslab, so that filling it unpacks no chunk twice. Along its axis it has whole
 * chunks, or lies within one. */
static bf_range window_around(const bf_hdf5_ranges *self, int64_t element)
{
    int64_t room = WINDOW_BYTES / self->element_bytes;
    int axis = 0;
    while (self->stride[axis] > room)
        axis++;
    int64_t stride = self->stride[axis], chunk = self->chunk[axis], steps = room / stride;
    int64_t index = element / stride % self->length[axis];
    int64_t period = bf_max(steps / chunk, 1) * chunk;
    bf_range chunks = bf_part((bf_range){0, self->length[axis]}, period, index / period);
    bf_range along = bf_part(chunks, steps, (index - chunks.begin) / steps);
    int64_t origin = element / stride - index;
    return (bf_range){(origin + along.begin) * stride, (origin + along.end) * stride};
}

static bool holds(const bf_hdf5_window *window, int64_t element)
{
    return window->elements.begin <= element && element < window->elements.end;
}

/* There are two windows because threads that read near a window's end come in any order. */
static bf_status bring_to_front(bf_hdf5_ranges *self, int64_t element)
{
    bf_hdf5_window *front = self->window;
    if (holds(front, element))
        return BF_OK;
    bf_hdf5_window other = self->window[1];
    self->window[1] = *front;
    *front = other;
    if (holds(front, element))
        return BF_OK;
    if (!front->data && !(front->data = malloc(WINDOW_BYTES)))
        return bf_fail(BF_NO_MEMORY, "cannot allocate the dataset's buffer");
    bf_range elements = window_around(self, element);
    read_directly(self, elements, front->data);
    front->elements = bf_hdf5_failed() ? (bf_range){0, 0} : elements;
    return BF_OK;
}

bf_status bf_hdf5_ranges_read(bf_hdf5_ranges *self, bf_range elements, char *data)
{
    if (!self->uses_windows) {
        read_directly(self, elements, data);
        return BF_OK;
    }
    const bf_hdf5_window *front = self->window;
    for (int64_t at = elements.begin; at < elements.end; at = front->elements.end) {
        bf_status status = bring_to_front(self, at);
        if (status || bf_hdf5_failed())
            return status;
        memcpy(data + (at - elements.begin) * self->element_bytes,
               front->data + (at - front->elements.begin) * self->element_bytes,
               (size_t)((bf_min(elements.end, front->elements.end) - at) * self->element_bytes));
    }
    return BF_OK;
}
