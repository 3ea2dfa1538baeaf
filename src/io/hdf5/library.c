#include "src/io/hdf5/library.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* The mutex guards these. */
static struct {
    bf_status status;
    bool own; /* the text is a whole message of bigfft's, and not libhdf5's cause */
    char text[BF_MESSAGE_BYTES];
} failure;
static H5E_auto2_t hosts_handler;
static void *hosts_context;

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *unused)
{
    (void)unused;
    if (depth == 0 && error->desc)
        snprintf(failure.text, sizeof failure.text, "%s", error->desc);
    return 0;
}

static herr_t on_error(hid_t stack, void *unused)
{
    if (failure.status)
        return 0;
    failure.status = BF_INVALID;
    return H5Ewalk2(stack, H5E_WALK_UPWARD, keep_innermost, unused);
}

void bf_hdf5_enter(void)
{
    pthread_mutex_lock(&mutex);
    failure.status = BF_OK;
    failure.own = false;
    H5Eget_auto2(H5E_DEFAULT, &hosts_handler, &hosts_context);
    H5Eset_auto2(H5E_DEFAULT, on_error, NULL);
}

bf_status bf_hdf5_leave(bf_status status, const char *verb, const char *path)
{
    H5Eclear2(H5E_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, hosts_handler, hosts_context);
    if (failure.own)
        status = bf_fail(failure.status, "%s", failure.text);
    else if (failure.status && strstr(failure.text, "version"))
        status =
            bf_fail(failure.status,
                    "cannot %s '%s' with libhdf5 %d.%d: %s; if a later release wrote it, build "
                    "bigfft with that, or save the file without libver='latest'",
                    verb, path, H5_VERS_MAJOR, H5_VERS_MINOR, failure.text);
    else if (failure.status)
        status = bf_fail(failure.status,
                         "cannot %s '%s' as an HDF5 file: %s; check that it is one, whole, and was "
                         "closed after writing",
                         verb, path, failure.text);
    pthread_mutex_unlock(&mutex);
    return status;
}

bool bf_hdf5_failed(void)
{
    return failure.status != BF_OK;
}

void bf_hdf5_keep_failure(bf_status status)
{
    if (!status || failure.status)
        return;
    failure.status = status;
    failure.own = true;
    snprintf(failure.text, sizeof failure.text, "%s", bf_message());
}

void bf_hdf5_release(const hid_t *id)
{
    if (*id > 0)
        H5Idec_ref(*id);
}

static void forgive_library(void)
{
    if (!failure.own)
        failure.status = BF_OK;
}

hid_t bf_hdf5_find(hid_t place, const char *name)
{
    if (failure.status)
        return H5I_INVALID_HID;
    hid_t object = H5Oopen(place, name, H5P_DEFAULT);
    forgive_library();
    return object;
}

hid_t bf_hdf5_follow(hid_t place, hobj_ref_t reference)
{
    if (failure.status)
        return H5I_INVALID_HID;
    hid_t object = H5Rdereference2(place, H5P_DEFAULT, H5R_OBJECT, &reference);
    forgive_library();
    return object;
}

/* Some releases fail if the folder of plug-ins does not exist. */
bool bf_hdf5_has_filter(H5Z_filter_t filter)
{
    if (failure.status)
        return false;
    bool available = H5Zfilter_avail(filter) > 0;
    forgive_library();
    return available;
}

bool bf_hdf5_is(hid_t object, H5I_type_t kind)
{
    return object > 0 && H5Iget_type(object) == kind;
}

bool bf_hdf5_has_attribute(hid_t object, const char *name)
{
    return H5Aexists(object, name) > 0;
}

bool bf_hdf5_has_text(hid_t object, const char *name, const char *start)
{
    if (!bf_hdf5_has_attribute(object, name))
        return false;
    BF_SCOPED attribute = H5Aopen(object, name, H5P_DEFAULT);
    BF_SCOPED type = H5Aget_type(attribute);
    BF_SCOPED space = H5Aget_space(attribute);
    if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1)
        return false;
    /* For a string of variable length, libhdf5 allocates the text and gives its address. */
    char *fixed = H5Tis_variable_str(type) > 0 ? NULL : calloc(H5Tget_size(type) + 1, 1);
    char *text = fixed;
    bool matches = (fixed || H5Tis_variable_str(type) > 0) &&
                   H5Aread(attribute, type, fixed ? (void *)fixed : (void *)&text) >= 0 && text &&
                   strncasecmp(text, start, strlen(start)) == 0;
    if (!fixed && text)
        H5free_memory(text);
    free(fixed);
    return matches;
}

void bf_hdf5_write_attribute(hid_t object, const char *name, hid_t type, hsize_t count,
                             const void *values)
{
    BF_SCOPED space = count ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
    BF_SCOPED attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(attribute, type, values);
}

int bf_hdf5_lengths(hid_t dataset, hsize_t length[H5S_MAX_RANK])
{
    BF_SCOPED space = H5Dget_space(dataset);
    return (int)bf_max(H5Sget_simple_extent_dims(space, length, NULL), 0);
}
