#include "src/io/hdf5/writer.h"

#include "src/io/hdf5/driver.h"
#include "src/io/hdf5/element_type.h"
#include "src/io/hdf5/netcdf.h"
#include "src/io/hdf5/scales.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    hid_t file;
    bool in_netcdf;
    char name[2 * PATH_MAX]; /* the file and the dataset, for messages */
} writer;

bf_status bf_hdf5_require(const char *path)
{
    (void)path;
    return BF_OK;
}

static hid_t create_group(const writer *self, hid_t parent, const char *name)
{
    BF_SCOPED creation = H5Pcreate(H5P_GROUP_CREATE);
    if (self->in_netcdf)
        bf_netcdf_track_order(creation);
    return H5Gcreate2(parent, name, H5P_DEFAULT, creation, H5P_DEFAULT);
}

/* Opens the group at `path`, and creates those on the way that are missing. */
static bf_status open_group(const writer *self, char *path, hid_t *group)
{
    *group = H5Gopen2(self->file, "/", H5P_DEFAULT);
    for (const char *name; (name = strsep(&path, "/"));) {
        if (!*name || strcmp(name, ".") == 0)
            continue;
        BF_SCOPED parent = *group;
        *group = H5Lexists(parent, name, H5P_DEFAULT) > 0 ? bf_hdf5_find(parent, name)
                                                          : create_group(self, parent, name);
        if (!bf_hdf5_is(*group, H5I_GROUP))
            return bf_fail(BF_INVALID,
                           "cannot write '%s': '%s' is not a group of that file; choose another "
                           "name",
                           self->name, name);
    }
    return BF_OK;
}

/* Only a dataset is replaced, and not one that others need as their dimension. */
static bf_status remove_older(const writer *self, hid_t group, const char *name)
{
    H5L_info_t link;
    if (H5Lexists(group, name, H5P_DEFAULT) <= 0 ||
        H5Lget_info(group, name, &link, H5P_DEFAULT) < 0)
        return BF_OK;
    BF_SCOPED older = link.type == H5L_TYPE_HARD ? H5Oopen(group, name, H5P_DEFAULT) : 0;
    const char *what = link.type != H5L_TYPE_HARD        ? "a link"
                       : bf_hdf5_is(older, H5I_GROUP)    ? "a group"
                       : !bf_hdf5_is(older, H5I_DATASET) ? "a type"
                       : bf_is_scale(older)              ? "a dimension"
                                                         : NULL;
    if (what)
        return bf_fail(BF_INVALID, "'%s' is %s, which would be lost; choose another name",
                       self->name, what);
    bf_detach_scales(older);
    H5Ldelete(group, name, H5P_DEFAULT);
    return BF_OK;
}

static void create_dataset(const writer *self, hid_t group, const char *name, hid_t type,
                           bf_contents *contents)
{
    hsize_t length[BF_MAX_AXES];
    for (int a = 0; a < contents->dimensions; a++)
        length[a] = (hsize_t)contents->length[a];
    BF_SCOPED space = H5Screate_simple(contents->dimensions, length, NULL);
    BF_SCOPED creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(creation, false); /* so that the same job gives the same bytes */
    if (self->in_netcdf)
        H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    BF_SCOPED dataset = H5Dcreate2(group, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    contents->offset = (int64_t)H5Dget_offset(dataset);
    if (self->in_netcdf)
        bf_netcdf_add_dimensions(self->file, group, dataset);
}

static bf_status add_dataset(const writer *self, const char *dataset, bf_contents *contents)
{
    char groups[PATH_MAX];
    const char *name = bf_base_name(dataset);
    snprintf(groups, sizeof groups, "%.*s", (int)(name - dataset), dataset);
    BF_SCOPED group = H5I_INVALID_HID;
    bf_status status;
    if ((self->in_netcdf && (status = bf_netcdf_check_new_variable(self->file, dataset,
                                                                   contents->type, self->name))) ||
        (status = open_group(self, groups, &group)) || (status = remove_older(self, group, name)))
        return status;
    BF_SCOPED type = bf_hdf5_type_to_write(contents->type);
    if (self->in_netcdf && contents->type.parts == 2)
        bf_netcdf_name_type(self->file, type, name);
    create_dataset(self, group, name, type, contents);
    return BF_OK;
}

static bf_hdf5_file open_file(writer *self, const char *hidden, bool empty, const char *path)
{
    bool starts_netcdf = empty && (bf_has_extension(path, ".nc") || bf_has_extension(path, ".nc4"));
    BF_SCOPED creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_obj_track_times(creation, false);
    if (starts_netcdf)
        bf_netcdf_track_order(creation);
    bf_hdf5_file file = bf_hdf5_open_to_write(hidden, path, empty, creation);
    if (starts_netcdf)
        bf_netcdf_mark(file.id);
    self->file = file.id;
    self->in_netcdf = bf_is_netcdf(file.id);
    return file;
}

bf_status bf_hdf5_add_dataset(const char *hidden, bool empty, const char *path, const char *dataset,
                              bf_contents *contents)
{
    writer self;
    snprintf(self.name, sizeof self.name, "%s:%s", path, dataset);
    bf_hdf5_enter();
    bf_hdf5_file file = open_file(&self, hidden, empty, path);
    bf_status status = add_dataset(&self, dataset, contents);
    bf_hdf5_close_file(file);
    return bf_hdf5_leave(status, "add to", path);
}
