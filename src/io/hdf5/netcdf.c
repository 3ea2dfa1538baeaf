#include "src/io/hdf5/netcdf.h"

#include "src/io/hdf5/scales.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

enum { MAX_NAME = 255, OBJECTS_SEARCHED = 256 };

static const char bare_dimension[] = "This is a netCDF dimension but not a netCDF variable.";
static const char dimension_id[] = "_Netcdf4Dimid";

bool bf_is_bare_dimension(hid_t dataset)
{
    return bf_hdf5_has_text(dataset, "NAME", bare_dimension);
}

static herr_t seek_dimension(hid_t group, const char *name, const H5L_info_t *link, void *searched)
{
    BF_SCOPED object = link->type == H5L_TYPE_HARD ? bf_hdf5_find(group, name) : 0;
    if (object > 0 && (bf_hdf5_has_attribute(object, dimension_id) || bf_is_bare_dimension(object)))
        return 1;
    return ++*(int *)searched < OBJECTS_SEARCHED ? 0 : 2;
}

/* Files from before netCDF 4.4.1 have no _NCProperties, and are known by their dimensions. */
bool bf_is_netcdf(hid_t file)
{
    int searched = 0;
    return bf_hdf5_has_attribute(file, "_NCProperties") ||
           H5Literate(file, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, seek_dimension, &searched) == 1;
}

bf_status bf_netcdf_check_written(hid_t dataset, const char *name)
{
    BF_SCOPED space = H5Dget_space(dataset);
    hsize_t length[H5S_MAX_RANK], limit[H5S_MAX_RANK];
    int axes = H5Sget_simple_extent_dims(space, length, limit);
    for (int a = 0; a < axes; a++) {
        hsize_t whole = limit[a] == H5S_UNLIMITED ? bf_shared_length(dataset, a) : 0;
        if (whole > length[a])
            return bf_fail(BF_INVALID,
                           "'%s' was written to %llu of the %llu steps of its unlimited dimension, "
                           "and the rest is missing; a transform needs every element",
                           name, (unsigned long long)length[a], (unsigned long long)whole);
    }
    return BF_OK;
}

static bool is_utf8(const char *text)
{
    json_t *string = json_string(text);
    bool valid = string != NULL;
    json_decref(string);
    return valid;
}

bf_status bf_netcdf_check_new_variable(hid_t file, const char *dataset, bf_type type,
                                       const char *name)
{
    bool in_group = strchr(dataset + strspn(dataset, "/"), '/');
    if (bf_hdf5_has_attribute(file, "_nc3_strict") && (in_group || type.parts == 2))
        return bf_fail(BF_INVALID,
                       "cannot write '%s': the file keeps to netCDF's classic model, which has no "
                       "%s; choose another file, or convert it with nccopy -k nc4",
                       name, in_group ? "groups" : "complex numbers");
    bool valid = is_utf8(dataset);
    for (const char *part = dataset; *part; part++)
        valid &= strcspn(part, "/") <= MAX_NAME;
    return valid ? BF_OK
                 : bf_fail(BF_INVALID,
                           "cannot write '%s': a netCDF name has at most %d bytes of UTF-8; choose "
                           "another",
                           name, MAX_NAME);
}

void bf_netcdf_track_order(hid_t creation)
{
    H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
}

static void write_text(hid_t object, const char *name, const char *text)
{
    BF_SCOPED type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, strlen(text) + 1);
    bf_hdf5_write_attribute(object, name, type, 0, text);
}

void bf_netcdf_mark(hid_t file)
{
    write_text(file, "_NCProperties", "version=2,bigfft=" BF_VERSION);
}

typedef bool suitability(hid_t object, const void *wanted);

/* Opens the object `name` if it is suitable. If the name is taken by something else, it gets
 * underscores until it is free or suitable. The result is negative for a free name. */
static hid_t find_suitable(hid_t group, char name[MAX_NAME], const char *reserved,
                           suitability *suits, const void *wanted)
{
    for (size_t end = strlen(name); end + 1 < MAX_NAME; name[end++] = '_', name[end] = '\0') {
        if (strcmp(name, reserved) == 0)
            continue;
        if (H5Lexists(group, name, H5P_DEFAULT) <= 0)
            break;
        hid_t object = bf_hdf5_find(group, name);
        if (suits(object, wanted))
            return object;
        bf_hdf5_release(&object);
    }
    return H5I_INVALID_HID;
}

static bool is_same_type(hid_t object, const void *type)
{
    return bf_hdf5_is(object, H5I_DATATYPE) && H5Tequal(object, *(const hid_t *)type) > 0;
}

/* netCDF matches a variable's type with the named ones by their fields. */
void bf_netcdf_name_type(hid_t file, hid_t type, const char *variable)
{
    char name[MAX_NAME];
    snprintf(name, sizeof name, "complex%zu", 8 * H5Tget_size(type));
    BF_SCOPED named = find_suitable(file, name, variable, is_same_type, &type);
    if (named < 0)
        H5Tcommit2(file, name, type, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
}

/* Dimensions are numbered throughout the file. One that states no number gets the next. */
static herr_t count_dimension(hid_t file, const char *name, const H5L_info_t *link, void *context)
{
    int *next = context, id = -1;
    BF_SCOPED object = link->type == H5L_TYPE_HARD ? bf_hdf5_find(file, name) : 0;
    if (!bf_hdf5_is(object, H5I_DATASET) || !bf_is_scale(object))
        return 0;
    if (bf_hdf5_has_attribute(object, dimension_id)) {
        BF_SCOPED attribute = H5Aopen(object, dimension_id, H5P_DEFAULT);
        if (H5Aget_storage_size(attribute) == sizeof id)
            H5Aread(attribute, H5T_NATIVE_INT, &id);
    }
    *next = (int)bf_min(id < 0 ? *next + INT64_C(1) : bf_max(*next, id + INT64_C(1)), INT_MAX);
    return 0;
}

static hid_t create_dimension(hid_t file, hid_t group, const char *name, hsize_t length)
{
    int id = 0;
    H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, count_dimension, &id);
    BF_SCOPED space = H5Screate_simple(1, &length, NULL);
    BF_SCOPED creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    hid_t scale =
        H5Dcreate2(group, name, H5T_IEEE_F32BE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    char label[sizeof bare_dimension + 24];
    snprintf(label, sizeof label, "%s%10llu", bare_dimension, (unsigned long long)length);
    write_text(scale, "CLASS", "DIMENSION_SCALE");
    write_text(scale, "NAME", label);
    bf_hdf5_write_attribute(scale, dimension_id, H5T_NATIVE_INT, 0, &id);
    return scale;
}

static bool is_dimension_of_length(hid_t object, const void *wanted)
{
    hsize_t length[H5S_MAX_RANK];
    return bf_hdf5_is(object, H5I_DATASET) && bf_is_scale(object) &&
           bf_hdf5_lengths(object, length) == 1 && length[0] == *(const hsize_t *)wanted;
}

void bf_netcdf_add_dimensions(hid_t file, hid_t group, hid_t dataset)
{
    hsize_t length[H5S_MAX_RANK];
    hid_t scales[H5S_MAX_RANK] = {0};
    int axes = bf_hdf5_lengths(dataset, length);
    for (int a = 0; a < axes; a++) {
        char name[MAX_NAME];
        snprintf(name, sizeof name, "axis%d_%llu", a, (unsigned long long)length[a]);
        if ((scales[a] = find_suitable(group, name, "", is_dimension_of_length, &length[a])) < 0)
            scales[a] = create_dimension(file, group, name, length[a]);
    }
    bf_attach_scales(dataset, axes, scales);
    for (int a = 0; a < axes; a++)
        bf_hdf5_release(&scales[a]);
}
