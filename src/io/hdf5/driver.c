#include "src/io/hdf5/driver.h"

#include "src/io/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A large dataset starts on a page, so that the ranks' writes share as few pages as they can. */
enum { LARGE_BYTES = 1 << 20, PAGE_BYTES = 4096 };

typedef struct {
    H5FD_t base; /* libhdf5's part, which must come first */
    bf_file file;
    struct stat about; /* st_size follows the writes */
    haddr_t allocated; /* the end of the addresses that libhdf5 has given out */
    char name[PATH_MAX];
} open_file;

/* The one file that may be opened for writing. libhdf5's mutex guards it. */
static struct {
    const char *path, *name;
} writable;

/* libhdf5 seeks a linked file in several folders, so a path that does not open is no failure. */
static H5FD_t *open_path(const char *path, unsigned flags, hid_t access, haddr_t largest)
{
    (void)access, (void)largest;
    bool writes = flags & H5F_ACC_RDWR;
    if (writes && !(writable.path && strcmp(path, writable.path) == 0))
        return NULL;
    int descriptor = open(path, (writes ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    open_file *self = calloc(1, sizeof *self);
    if (!self || fstat(descriptor, &self->about) || !S_ISREG(self->about.st_mode)) {
        close(descriptor);
        free(self);
        return NULL;
    }
    snprintf(self->name, sizeof self->name, "%s", writes ? writable.name : path);
    self->file = bf_file_adopt(descriptor, self->name);
    return &self->base;
}

static herr_t close_file(H5FD_t *base)
{
    open_file *self = (open_file *)base;
    bf_file_close(&self->file, false);
    free(self);
    return 0;
}

static int compare_inodes(const struct stat *first, const struct stat *second)
{
    if (first->st_dev != second->st_dev)
        return first->st_dev < second->st_dev ? -1 : 1;
    return (first->st_ino > second->st_ino) - (first->st_ino < second->st_ino);
}

static int compare_files(const H5FD_t *first, const H5FD_t *second)
{
    return compare_inodes(&((const open_file *)first)->about, &((const open_file *)second)->about);
}

static herr_t get_features(const H5FD_t *base, unsigned long *features)
{
    (void)base;
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA;
    return 0;
}

static haddr_t get_allocated(const H5FD_t *base, H5FD_mem_t use)
{
    (void)use;
    return ((const open_file *)base)->allocated;
}

static herr_t set_allocated(H5FD_t *base, H5FD_mem_t use, haddr_t end)
{
    (void)use;
    ((open_file *)base)->allocated = end;
    return 0;
}

static haddr_t get_size(const H5FD_t *base, H5FD_mem_t use)
{
    (void)use;
    return (haddr_t)((const open_file *)base)->about.st_size;
}

static herr_t get_handle(H5FD_t *base, hid_t access, void **handle)
{
    (void)access;
    *handle = base;
    return 0;
}

/* libhdf5 expects zeros beyond the end of the file. */
static herr_t read_bytes(H5FD_t *base, H5FD_mem_t use, hid_t transfer, haddr_t address,
                         size_t bytes, void *data)
{
    (void)use, (void)transfer;
    const open_file *self = (open_file *)base;
    int64_t present = bf_max(bf_min((int64_t)bytes, self->about.st_size - (int64_t)address), 0);
    memset((char *)data + present, 0, bytes - (size_t)present);
    bf_status status = bf_file_read(&self->file, (int64_t)address, data, present);
    bf_hdf5_keep_failure(status);
    return status ? -1 : 0;
}

static herr_t write_bytes(H5FD_t *base, H5FD_mem_t use, hid_t transfer, haddr_t address,
                          size_t bytes, const void *data)
{
    (void)use, (void)transfer;
    open_file *self = (open_file *)base;
    bf_hdf5_keep_failure(bf_file_write(&self->file, (int64_t)address, data, (int64_t)bytes));
    if (!bf_hdf5_failed())
        self->about.st_size = bf_max(self->about.st_size, (int64_t)(address + bytes));
    return 0;
}

static herr_t resize(H5FD_t *base, hid_t transfer, hbool_t closing)
{
    (void)transfer, (void)closing;
    open_file *self = (open_file *)base;
    bf_hdf5_keep_failure(bf_file_resize(&self->file, (int64_t)self->allocated));
    if (!bf_hdf5_failed())
        self->about.st_size = (off_t)self->allocated;
    return 0;
}

/* A file that is written here is a hidden one, which no other program opens. */
static herr_t lock_file(H5FD_t *base, hbool_t writes)
{
    bf_status status = writes ? BF_OK : bf_file_exclude_writers(&((open_file *)base)->file);
    bf_hdf5_keep_failure(status);
    return status ? -1 : 0;
}

static const H5FD_class_t driver = {
#ifdef H5FD_CLASS_VERSION
    .version = H5FD_CLASS_VERSION,
    .value = 511, /* the last of the numbers that are free for private use */
#endif
    .name = "bigfft",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_WEAK,
    .open = open_path,
    .close = close_file,
    .cmp = compare_files,
    .query = get_features,
    .get_eoa = get_allocated,
    .set_eoa = set_allocated,
    .get_eof = get_size,
    .get_handle = get_handle,
    .read = read_bytes,
    .write = write_bytes,
    .truncate = resize,
    .lock = lock_file,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};

static hid_t access_properties(bf_hdf5_file *file)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    file->driver = H5FDregister(&driver);
    H5Pset_driver(access, file->driver, NULL);
    return access;
}

bf_hdf5_file bf_hdf5_open_to_read(const char *path)
{
    bf_hdf5_file file;
    BF_SCOPED access = access_properties(&file);
    file.id = bf_hdf5_failed() ? H5I_INVALID_HID : H5Fopen(path, H5F_ACC_RDONLY, access);
    return file;
}

bf_hdf5_file bf_hdf5_open_to_write(const char *path, const char *name, bool empty, hid_t creation)
{
    bf_hdf5_file file;
    BF_SCOPED access = access_properties(&file);
    H5Pset_alignment(access, LARGE_BYTES, PAGE_BYTES);
    writable.path = path;
    writable.name = name;
    file.id = bf_hdf5_failed() ? H5I_INVALID_HID
              : empty          ? H5Fcreate(path, H5F_ACC_TRUNC, creation, access)
                               : H5Fopen(path, H5F_ACC_RDWR, access);
    writable.path = writable.name = NULL;
    return file;
}

/* The driver must outlast the file: libhdf5 uses it after giving up its own reference. */
void bf_hdf5_close_file(bf_hdf5_file file)
{
    bf_hdf5_release(&file.id);
    bf_hdf5_release(&file.driver);
}

bool bf_hdf5_lies_in(hid_t object, int descriptor)
{
    BF_SCOPED file = H5Iget_file_id(object);
    struct stat about;
    void *handle;
    return H5Fget_vfd_handle(file, H5P_DEFAULT, &handle) >= 0 && fstat(descriptor, &about) == 0 &&
           compare_inodes(&about, &((const open_file *)handle)->about) == 0;
}
