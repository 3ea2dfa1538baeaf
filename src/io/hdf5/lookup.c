#include "src/io/hdf5/lookup.h"

#include "src/io/hdf5/netcdf.h"

#include <stdio.h>
#include <string.h>

enum { MAX_LISTED = 50, LIST_BYTES = 3000 };

typedef struct {
    const char *group; /* the path of the group that is listed, without a last slash */
    int group_length, count;
    FILE *text;
} listing;

static bool has_values(hid_t object)
{
    return bf_hdf5_is(object, H5I_DATASET) && !bf_is_bare_dimension(object);
}

static herr_t list_dataset(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    listing *list = context;
    BF_SCOPED object = bf_hdf5_find(group, name);
    bool unreadable = object < 0 && link->type == H5L_TYPE_HARD; /* naming it gives the cause */
    if (!has_values(object) && !unreadable)
        return 0;
    if (list->count == MAX_LISTED || ftell(list->text) > LIST_BYTES / 2) {
        fputs(" and more", list->text);
        return 1;
    }
    const char *base = bf_base_name(name);
    size_t prefix = strstr(base, BF_NETCDF_PREFIX) == base ? strlen(BF_NETCDF_PREFIX) : 0;
    fprintf(list->text, "%s%s%.*s/%.*s%s", list->count++ ? ", " : "",
            list->group_length && *list->group != '/' ? "/" : "", list->group_length, list->group,
            (int)(base - name), name, base + prefix);
    hsize_t length[H5S_MAX_RANK];
    int axes = unreadable ? 0 : bf_hdf5_lengths(object, length);
    for (int a = 0; a < axes; a++)
        fprintf(list->text, "%s%llu%s", a ? " x " : " (", (unsigned long long)length[a],
                a == axes - 1 ? ")" : "");
    return 0;
}

/* Lists the datasets in a group and below it, with their shapes. */
static void list_datasets(hid_t group, const char *path, char text[LIST_BYTES])
{
    listing list = {path, (int)strlen(path), 0, fmemopen(text, LIST_BYTES - 1, "w")};
    if (!list.text)
        return;
    while (list.group_length && path[list.group_length - 1] == '/')
        list.group_length--;
    H5Lvisit(group, H5_INDEX_NAME, H5_ITER_INC, list_dataset, &list);
    if (!list.count)
        fputs("none", list.text);
    fclose(list.text);
}

static bf_status refuse_link(hid_t file, const char *file_path, const char *wanted)
{
    char target[PATH_MAX + 2] = "";
    const char *other_file = "", *object = target;
    H5L_info_t link;
    if (H5Lget_info(file, wanted, &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD) {
        H5Oopen(file, wanted, H5P_DEFAULT); /* fails again, and this time the cause is kept */
        return BF_INVALID;
    }
    H5Lget_val(file, wanted, target, PATH_MAX, H5P_DEFAULT);
    if (link.type == H5L_TYPE_EXTERNAL)
        H5Lunpack_elink_val(target, link.u.val_size, NULL, &other_file, &object);
    return bf_fail(BF_INVALID,
                   "'%s:%s' is a link to '%s%s%s', which cannot be opened; restore that, or name "
                   "another dataset",
                   file_path, wanted, other_file, *other_file ? ":" : "", object);
}

/* Whether the last part of a path is a name in an existing group, even if it leads nowhere. */
static bool is_linked(hid_t file, const char *path)
{
    char folder[PATH_MAX + 1];
    const char *base = bf_base_name(path);
    snprintf(folder, sizeof folder, "%.*s.", (int)(base - path), path);
    BF_SCOPED group = bf_hdf5_find(file, folder);
    return *base && bf_hdf5_is(group, H5I_GROUP) && H5Lexists(group, base, H5P_DEFAULT) > 0;
}

bf_status bf_hdf5_look_up(hid_t file, const char *file_path, const char *wanted,
                          char found[PATH_MAX])
{
    wanted = wanted && *wanted ? wanted : "/";
    const char *base = bf_base_name(wanted);
    BF_SCOPED object = bf_hdf5_find(file, wanted);
    snprintf(found, PATH_MAX, "%.*s%s%s", (int)(base - wanted), wanted,
             has_values(object) ? "" : BF_NETCDF_PREFIX, base);
    BF_SCOPED dataset = bf_hdf5_find(file, found);
    if (has_values(dataset))
        return BF_OK;
    if (object < 0 && is_linked(file, wanted))
        return refuse_link(file, file_path, wanted);
    char list[LIST_BYTES] = "";
    bool is_group = bf_hdf5_is(object, H5I_GROUP);
    list_datasets(is_group ? object : file, is_group ? wanted : "", list);
    if (strcmp(wanted, "/") == 0)
        return bf_fail(
            BF_INVALID,
            "'%s' is an HDF5 file; name one of its datasets, as in '%s:/name'. It has %s",
            file_path, file_path, list);
    if (is_group)
        return bf_fail(BF_INVALID, "'%s:%s' is a group; name one of its datasets. It has %s",
                       file_path, wanted, list);
    return bf_fail(BF_INVALID, "'%s' has no dataset '%s'; name another. It has %s", file_path,
                   wanted, list);
}
