#include "src/io/hdf5/reader.h"

#include "core/hash.h"
#include "src/io/hdf5/driver.h"
#include "src/io/hdf5/element_type.h"
#include "src/io/hdf5/filters.h"
#include "src/io/hdf5/lookup.h"
#include "src/io/hdf5/netcdf.h"
#include "src/io/hdf5/packing.h"
#include "src/io/hdf5/ranges.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct bf_hdf5_reader {
    char name[2 * PATH_MAX]; /* the file and the dataset, for messages */
    bf_packing packing;
    int64_t offset; /* of the stored elements, or 0 if only libhdf5 can read them */
    uint64_t sources_version;
    bf_hdf5_file file;
    bf_hdf5_ranges ranges;
};

/* A scalar becomes an array of one element. */
static bf_status describe_shape(hid_t dataset, const char *name, bf_contents *contents)
{
    BF_SCOPED space = H5Dget_space(dataset);
    hsize_t length[H5S_MAX_RANK] = {H5Sget_simple_extent_type(space) == H5S_SCALAR};
    contents->dimensions = (int)bf_max(bf_hdf5_lengths(dataset, length), 1);
    if (contents->dimensions > BF_MAX_AXES)
        return bf_fail(BF_INVALID,
                       "'%s' has %d dimensions; save at most %d, with reshape() if need be", name,
                       contents->dimensions, BF_MAX_AXES);
    double elements = 1;
    for (int a = 0; a < contents->dimensions; a++) {
        contents->length[a] = (int64_t)length[a];
        elements *= (double)length[a];
    }
    if (elements == 0)
        return bf_fail(BF_INVALID, "'%s' holds no elements; a transform needs at least one", name);
    if (elements > 0x1p56) /* so that no count of bytes overflows */
        return bf_fail(BF_INVALID, "'%s' has %g elements, which is too many; save a part of it",
                       name, elements);
    return BF_OK;
}

static bf_status refuse_type(hid_t stored, const char *name)
{
    if (H5Tget_class(stored) == H5T_COMPOUND)
        return bf_fail(BF_INVALID,
                       "'%s' holds records that are not complex numbers, whose two fields are r "
                       "and i; save one field as a dataset",
                       name);
    return bf_fail(BF_INVALID, "'%s' holds %s, not numbers; name another dataset", name,
                   H5Tget_class(stored) == H5T_STRING ? "text" : "lists, references or bytes");
}

/* Notes the state of a file that may hold elements, and returns whether it can be read. */
static bool note_source(bf_hdf5_reader *self, const char *path)
{
    struct stat about;
    if (stat(path, &about) == 0 && S_ISREG(about.st_mode))
        self->sources_version = BF_HASH_NUMBERS(self->sources_version, about.st_ino, about.st_size,
                                                about.st_mtim.tv_sec, about.st_mtim.tv_nsec,
                                                about.st_ctim.tv_sec, about.st_ctim.tv_nsec);
    return access(path, R_OK) == 0;
}

static bool note_source_beside(bf_hdf5_reader *self, const char *file, const char *path)
{
    char beside[2 * PATH_MAX];
    snprintf(beside, sizeof beside, "%.*s%s", (int)(bf_base_name(file) - file), file, path);
    return note_source(self, beside);
}

/* Notes the file that an external link has led to, and those of external storage. */
static void note_external_files(bf_hdf5_reader *self, hid_t dataset, hid_t creation, int descriptor)
{
    char path[PATH_MAX] = "";
    if (!bf_hdf5_lies_in(dataset, descriptor) && H5Fget_name(dataset, path, sizeof path) > 0)
        note_source(self, path);
    for (int i = 0; i < H5Pget_external_count(creation); i++)
        if (H5Pget_external(creation, (unsigned)i, sizeof path - 1, path, NULL, NULL) >= 0)
            note_source(self, path);
}

/* A virtual dataset is put together from those of other files, and libhdf5 gives fill values for a
 * file that it does not find. It looks in the working folder and beside the virtual dataset. "." is
 * that dataset's own file, and a name with '%' is a pattern. */
static bf_status check_sources(bf_hdf5_reader *self, hid_t dataset, hid_t creation)
{
    size_t count = 0;
    char own[PATH_MAX] = "", target[PATH_MAX], source[PATH_MAX];
    if (H5Pget_layout(creation) == H5D_VIRTUAL && !getenv("HDF5_VDS_PREFIX"))
        H5Pget_virtual_count(creation, &count);
    H5Fget_name(dataset, own, sizeof own);
    const char *const places[] = {"", own, realpath(own, target) ? target : own};
    for (size_t i = 0; i < count; i++) {
        if (H5Pget_virtual_filename(creation, i, source, sizeof source) < 0)
            break;
        bool found = strchr(source, '%') || note_source(self, source);
        for (int p = 0; p < BF_COUNT(places); p++)
            found |=
                note_source_beside(self, places[p], *source == '/' ? bf_base_name(source) : source);
        if (!found)
            return bf_fail(BF_INVALID,
                           "'%s' is a virtual dataset, and its source '%s' cannot be read; put "
                           "that file beside it",
                           self->name, source);
    }
    return BF_OK;
}

/* Returns 0 unless the elements are one run of bytes in the input's own file. */
static int64_t find_offset(hid_t dataset, hid_t creation, int descriptor)
{
    bool is_one_run = H5Pget_layout(creation) == H5D_CONTIGUOUS &&
                      H5Pget_external_count(creation) == 0 && H5Dget_storage_size(dataset) > 0 &&
                      bf_hdf5_lies_in(dataset, descriptor);
    return is_one_run ? bf_max((int64_t)H5Dget_offset(dataset), 0) : 0;
}

/* Gives the type in which the stored elements are read, which the caller closes. */
static bf_status describe_dataset(bf_hdf5_reader *self, const char *location, int descriptor,
                                  bf_contents *contents, hid_t *type)
{
    BF_SCOPED dataset = H5Dopen2(self->file.id, location, H5P_DEFAULT);
    BF_SCOPED file = H5Iget_file_id(dataset);
    BF_SCOPED creation = H5Dget_create_plist(dataset);
    BF_SCOPED stored = H5Dget_type(dataset);
    if ((*type = bf_hdf5_type_to_read(stored, &contents->type)) < 0)
        return refuse_type(stored, self->name);
    bool in_netcdf = bf_is_netcdf(file);
    bf_status status;
    if ((in_netcdf && (status = bf_netcdf_check_written(dataset, self->name))) ||
        (status = check_sources(self, dataset, creation)) ||
        (status = describe_shape(dataset, self->name, contents)) ||
        (status = bf_hdf5_provide_filters(creation, self->name)) ||
        (status =
             bf_packing_describe(&self->packing, dataset, contents->type, in_netcdf, self->name)))
        return status;
    note_external_files(self, dataset, creation, descriptor);
    contents->type = self->packing.unpacked;
    if (H5Tequal(stored, *type) > 0)
        self->offset = contents->offset = find_offset(dataset, creation, descriptor);
    return BF_OK;
}

static bf_status open_dataset(bf_hdf5_reader *self, const char *path, const char *dataset,
                              int descriptor, bf_contents *contents)
{
    char location[PATH_MAX];
    BF_SCOPED type = H5I_INVALID_HID;
    self->file = bf_hdf5_open_to_read(path);
    bf_status status = bf_hdf5_look_up(self->file.id, path, dataset, location);
    if (!status && !(status = describe_dataset(self, location, descriptor, contents, &type)) &&
        !self->offset)
        bf_hdf5_ranges_open(&self->ranges, self->file.id, location, type, contents);
    return status;
}

bf_status bf_hdf5_describe(const char *path, const char *dataset, int descriptor,
                           bf_contents *contents, bf_hdf5_reader **reader)
{
    bf_hdf5_reader *self = *reader = calloc(1, sizeof *self);
    if (!self)
        return bf_fail(BF_NO_MEMORY, "cannot allocate the dataset's description");
    snprintf(self->name, sizeof self->name, "%s:%s", path, dataset ? dataset : "");
    bf_hdf5_enter();
    bf_status status =
        bf_hdf5_leave(open_dataset(self, path, dataset, descriptor, contents), "read", path);
    if (!status && self->offset && !self->packing.scales && !self->packing.masks) {
        bf_hdf5_reader_close(self);
        *reader = NULL;
    }
    return status;
}

bf_status bf_hdf5_read(bf_hdf5_reader *self, const bf_file *file, bf_range elements, char *data)
{
    int64_t size = bf_type_bytes(self->packing.stored);
    bf_status status;
    if (self->offset) {
        status = bf_file_read(file, self->offset + elements.begin * size, data,
                              bf_length(elements) * size);
    } else {
        bf_hdf5_enter();
        status =
            bf_hdf5_leave(bf_hdf5_ranges_read(&self->ranges, elements, data), "read", self->name);
    }
    return status ? status : bf_unpack(&self->packing, elements, data, self->name);
}

uint64_t bf_hdf5_sources_version(const bf_hdf5_reader *self)
{
    return self ? self->sources_version : 0;
}

void bf_hdf5_reader_close(bf_hdf5_reader *self)
{
    if (!self)
        return;
    bf_hdf5_enter();
    bf_hdf5_ranges_close(&self->ranges);
    bf_hdf5_close_file(self->file);
    bf_hdf5_leave(BF_OK, "close", self->name);
    free(self);
}
