/* What a build without libhdf5 has in place of the reader and the writer. */
#include "src/io/hdf5/reader.h"
#include "src/io/hdf5/writer.h"

bf_status bf_hdf5_require(const char *path)
{
    return bf_fail(BF_UNSUPPORTED,
                   "'%s' is taken for an HDF5 file, and this build lacks libhdf5; build with "
                   "-Dhdf5=enabled, or use a .npy file",
                   path);
}

bf_status bf_hdf5_describe(const char *path, const char *dataset, int descriptor,
                           bf_contents *contents, bf_hdf5_reader **reader)
{
    (void)dataset, (void)descriptor, (void)contents, (void)reader;
    return bf_hdf5_require(path);
}

bf_status bf_hdf5_read(bf_hdf5_reader *reader, const bf_file *file, bf_range elements, char *data)
{
    (void)reader, (void)elements, (void)data;
    return bf_hdf5_require(file->name);
}

uint64_t bf_hdf5_sources_version(const bf_hdf5_reader *reader)
{
    (void)reader;
    return 0;
}

void bf_hdf5_reader_close(bf_hdf5_reader *reader)
{
    (void)reader;
}

bf_status bf_hdf5_add_dataset(const char *hidden, bool empty, const char *path, const char *dataset,
                              bf_contents *contents)
{
    (void)hidden, (void)empty, (void)dataset, (void)contents;
    return bf_hdf5_require(path);
}
