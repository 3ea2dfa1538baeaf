#include "src/io/hdf5/scales.h"

#include <stdlib.h>

typedef struct {
    hobj_ref_t dataset;
    int axis;
} user;

/* `all` has room for one more, and is for free(). */
typedef struct {
    user *all;
    hsize_t count;
} users;

typedef void scale_function(hid_t scale, int axis, void *context);

bool bf_is_scale(hid_t dataset)
{
    return bf_hdf5_has_text(dataset, "CLASS", "DIMENSION_SCALE");
}

static hobj_ref_t reference_to(hid_t object)
{
    hobj_ref_t reference = 0;
    H5Rcreate(&reference, object, ".", H5R_OBJECT, H5I_INVALID_HID);
    return reference;
}

static hid_t user_type(void)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(user));
    H5Tinsert(type, "dataset", offsetof(user, dataset), H5T_STD_REF_OBJ);
    H5Tinsert(type, "dimension", offsetof(user, axis), H5T_NATIVE_INT);
    return type;
}

static hssize_t length_of_attribute(hid_t attribute)
{
    BF_SCOPED space = H5Aget_space(attribute);
    return bf_max(H5Sget_simple_extent_npoints(space), 0);
}

static users read_users(hid_t scale)
{
    bool has_users = bf_hdf5_has_attribute(scale, "REFERENCE_LIST");
    BF_SCOPED attribute = has_users ? H5Aopen(scale, "REFERENCE_LIST", H5P_DEFAULT) : 0;
    BF_SCOPED type = user_type();
    hsize_t count = has_users ? (hsize_t)length_of_attribute(attribute) : 0;
    users found = {calloc(count + 1, sizeof(user)), 0};
    if (!found.all)
        bf_hdf5_keep_failure(
            bf_fail(BF_NO_MEMORY, "cannot allocate the list of datasets that use a dimension"));
    else if (count && H5Aread(attribute, type, found.all) >= 0)
        found.count = count;
    return found;
}

static void write_list(hid_t object, const char *name, hid_t type, hsize_t count, const void *list)
{
    if (bf_hdf5_has_attribute(object, name))
        H5Adelete(object, name);
    if (count)
        bf_hdf5_write_attribute(object, name, type, count, list);
}

/* Removes a dataset from a scale's users, and with an axis that is not negative adds it again. */
static void set_user(hid_t scale, hobj_ref_t dataset, int axis)
{
    users list = read_users(scale);
    hsize_t kept = 0;
    for (hsize_t i = 0; i < list.count; i++)
        if (list.all[i].dataset != dataset)
            list.all[kept++] = list.all[i];
    if (axis >= 0 && list.all)
        list.all[kept++] = (user){dataset, axis};
    BF_SCOPED type = user_type();
    write_list(scale, "REFERENCE_LIST", type, kept, list.all);
    free(list.all);
}

void bf_attach_scales(hid_t dataset, int axes, const hid_t *scales)
{
    hobj_ref_t references[BF_MAX_AXES];
    hvl_t lists[BF_MAX_AXES] = {{0}};
    for (int a = 0; a < axes; a++) {
        references[a] = reference_to(scales[a]);
        lists[a] = (hvl_t){1, &references[a]};
        set_user(scales[a], reference_to(dataset), a);
    }
    BF_SCOPED type = H5Tvlen_create(H5T_STD_REF_OBJ);
    write_list(dataset, "DIMENSION_LIST", type, (hsize_t)axes, lists);
}

static void for_scales(hid_t dataset, scale_function *function, void *context)
{
    if (!bf_hdf5_has_attribute(dataset, "DIMENSION_LIST"))
        return;
    BF_SCOPED attribute = H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT);
    BF_SCOPED type = H5Tvlen_create(H5T_STD_REF_OBJ);
    hvl_t lists[H5S_MAX_RANK] = {{0}};
    if (length_of_attribute(attribute) > H5S_MAX_RANK || H5Aread(attribute, type, lists) < 0)
        return;
    for (int a = 0; a < H5S_MAX_RANK; a++) {
        for (size_t i = 0; i < lists[a].len; i++) {
            BF_SCOPED scale = bf_hdf5_follow(dataset, ((const hobj_ref_t *)lists[a].p)[i]);
            if (bf_hdf5_is(scale, H5I_DATASET))
                function(scale, a, context);
        }
        H5free_memory(lists[a].p);
    }
}

static void forget_user(hid_t scale, int axis, void *reference)
{
    (void)axis;
    set_user(scale, *(const hobj_ref_t *)reference, -1);
}

void bf_detach_scales(hid_t dataset)
{
    hobj_ref_t reference = reference_to(dataset);
    for_scales(dataset, forget_user, &reference);
}

typedef struct {
    int axis;
    hsize_t length;
} longest;

static void compare_length(longest *found, hid_t dataset, int axis)
{
    hsize_t length[H5S_MAX_RANK];
    if (bf_hdf5_is(dataset, H5I_DATASET) && axis >= 0 && axis < bf_hdf5_lengths(dataset, length) &&
        length[axis] > found->length)
        found->length = length[axis];
}

static void compare_users(hid_t scale, int axis, void *context)
{
    longest *found = context;
    if (axis != found->axis)
        return;
    compare_length(found, scale, 0);
    users list = read_users(scale);
    for (hsize_t i = 0; i < list.count; i++) {
        BF_SCOPED other = bf_hdf5_follow(scale, list.all[i].dataset);
        compare_length(found, other, list.all[i].axis);
    }
    free(list.all);
}

hsize_t bf_shared_length(hid_t dataset, int axis)
{
    longest found = {axis, 0};
    if (bf_is_scale(dataset))
        compare_users(dataset, 0, &found);
    else
        for_scales(dataset, compare_users, &found);
    return found.length;
}
