#include "src/io/container.h"

#include "core/arith.h"
#include "src/io/contents.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char unpack[] = "unpack it";
static const char upgrade[] = "convert it to netCDF-4 with nccopy -k nc4";
static const char convert[] = "save its samples as a .npy file";

static unsigned little_endian_16(const unsigned char *bytes)
{
    return bytes[0] | (unsigned)bytes[1] << 8;
}

/* A gzip header (RFC 1952) has flags at byte 3, a compression level at 8 and a system at 9. Without
 * flags a deflate block follows, and a stored one starts with its length, plain and inverted. */
static bool has_gzip_header(const unsigned char *head, size_t count)
{
    if (count < 18 || head[3] >= 32 || (head[8] != 0 && head[8] != 2 && head[8] != 4) ||
        (head[9] > 19 && head[9] != 255))
        return false;
    int block_type = head[10] >> 1 & 3;
    if (head[3] || block_type == 1 || block_type == 2)
        return true;
    return block_type == 0 && (little_endian_16(head + 11) ^ little_endian_16(head + 13)) == 0xffff;
}

/* A zip member's header has a version at byte 4, a method at 8 and the length of its name at 26. */
static bool has_zip_header(const unsigned char *head, size_t count)
{
    return count >= 30 && head[4] >= 10 && head[4] < 100 && little_endian_16(head + 8) < 100 &&
           little_endian_16(head + 26) > 0 && little_endian_16(head + 26) < 4096;
}

/* A Zstandard frame's descriptor has two bits that are always 0. */
static bool has_zstd_header(const unsigned char *head, size_t count)
{
    enum { UNUSED_BITS = 0x18, CHECKSUM = 0x04 }; /* the zstd command always sets CHECKSUM */
    return count >= 13 && (head[4] & (UNUSED_BITS | CHECKSUM)) == CHECKSUM;
}

#define SIGNATURE(text) (text), sizeof(text) - 1

/* In a signature, '?' stands for any byte. A format without `extensions` has a signature too long
 * for samples to match by chance. A shorter signature counts only if the file has one of those
 * extensions, or if `is_sound` accepts the rest of its header. */
static const struct {
    const char *what, *remedy, *signature;
    size_t length;
    const char *extensions[3];
    bool (*is_sound)(const unsigned char *head, size_t count);
} formats[] = {
    {"a zip archive, as .npz is", unpack, SIGNATURE("PK\3\4"), {".zip", ".npz"}, has_zip_header},
    {"compressed by gzip", unpack, SIGNATURE("\x1f\x8b\x08"), {".gz", ".tgz"}, has_gzip_header},
    {"compressed by zstd", unpack, SIGNATURE("\x28\xb5\x2f\xfd"), {".zst"}, has_zstd_header},
    {"compressed by lz4", unpack, SIGNATURE("\x04\x22\x4d\x18"), {".lz4"}, NULL},
    {"compressed by bzip2", unpack, SIGNATURE("BZh?1AY&SY"), {0}, NULL},
    {"compressed by xz", unpack, SIGNATURE("\3757zXZ\0\0"), {0}, NULL},
    {"a 7z archive", unpack, SIGNATURE("7z\xbc\xaf\x27\x1c\0"), {0}, NULL},
    {"an HDF4 file", convert, SIGNATURE("\x0e\x03\x13\x01"), {".hdf", ".h4", ".hdf4"}, NULL},
    {"a classic netCDF file", upgrade, SIGNATURE("CDF\1????\0\0\0\x0a"), {0}, NULL},
    {"a classic netCDF file", upgrade, SIGNATURE("CDF\2????\0\0\0\x0a"), {0}, NULL},
    {"a classic netCDF file", upgrade, SIGNATURE("CDF\5????????\0\0\0\x0a"), {0}, NULL},
    {"a FITS file", convert, SIGNATURE("SIMPLE  = "), {0}, NULL},
    {"an ASDF file", convert, SIGNATURE("#ASDF 1."), {0}, NULL},
    {"a MATLAB file", convert, SIGNATURE("MATLAB ?.? MAT-file"), {0}, NULL},
    {"a Parquet file", convert, SIGNATURE("PAR1"), {".parquet"}, NULL},
    {"a SIGPROC file", convert, SIGNATURE("\x0c\0\0\0HEADER_START"), {0}, NULL},
    {"a WAV file", convert, SIGNATURE("RIF?????WAVE"), {0}, NULL},
    {"a WAV file", convert, SIGNATURE("??64????WAVE"), {0}, NULL},
    {"an AIFF file", convert, SIGNATURE("FORM????AIF"), {0}, NULL},
    {"a FLAC file", convert, SIGNATURE("fLaC?\0\0\x22"), {0}, NULL},
    {"an Ogg file", convert, SIGNATURE("OggS\0\2"), {0}, NULL},
    {"a PNG image", convert, SIGNATURE("\x89PNG\r\n\x1a\n"), {0}, NULL},
    {"a JPEG image", convert, SIGNATURE("\xff\xd8\xff"), {".jpg", ".jpeg"}, NULL},
    {"a TIFF image", convert, SIGNATURE("II*\0"), {".tif", ".tiff"}, NULL},
    {"a TIFF image", convert, SIGNATURE("MM\0*"), {".tif", ".tiff"}, NULL},
    {"a PGM image", "name it *.pgm, and give no type", SIGNATURE("P5"), {".pgm"}, NULL},
    {"a PGM image", "name it *.pgm, and give no type", SIGNATURE("P2"), {".pgm"}, NULL},
};

/* Every kind of tar header has 512 bytes, and states their sum in octal, in a field that itself
 * counts as spaces. */
bool bf_is_tar(const char *head, size_t count)
{
    enum { BLOCK = 512, FIELD = 148, FIELD_BYTES = 8 };
    if (count < BLOCK)
        return false;
    char field[FIELD_BYTES + 1] = "", *end;
    memcpy(field, head + FIELD, FIELD_BYTES);
    long sum = 0, stated = strtol(field, &end, 8);
    for (int i = 0; i < BLOCK; i++)
        sum += i >= FIELD && i < FIELD + FIELD_BYTES ? ' ' : (unsigned char)head[i];
    return end - field >= 6 && stated == sum;
}

/* HDF5's signature is at byte 0, or after a user's block of 512, 1024, 2048 ... bytes. */
bool bf_is_hdf5_file(int descriptor, int64_t bytes)
{
    char found[8];
    for (int64_t at = 0; at + 8 <= bytes; at = at ? 2 * at : 512)
        if (pread(descriptor, found, 8, at) == 8 && memcmp(found, "\x89HDF\r\n\x1a\n", 8) == 0)
            return true;
    return false;
}

static bool has_signature(int format, const char *head, size_t count)
{
    const char *signature = formats[format].signature;
    for (size_t i = 0; i < formats[format].length; i++)
        if (i >= count || (signature[i] != '?' && signature[i] != head[i]))
            return false;
    return true;
}

static bool is_certain(int format, const char *path, const char *head, size_t count)
{
    const char *const *extensions = formats[format].extensions;
    for (int i = 0; i < BF_COUNT(formats->extensions) && extensions[i]; i++)
        if (bf_has_extension(path, extensions[i]))
            return true;
    return !extensions[0] || (formats[format].is_sound &&
                              formats[format].is_sound((const unsigned char *)head, count));
}

bf_status bf_refuse_container(const char *path, const char *head, size_t count, bool declared_raw)
{
    if (bf_is_tar(head, count))
        return bf_fail(BF_INVALID,
                       "'%s' is a tar archive; unpack it, or name it *.sigmf if it holds a SigMF "
                       "recording",
                       path);
    for (int i = 0; i < BF_COUNT(formats); i++)
        if (has_signature(i, head, count) && (!declared_raw || is_certain(i, path, head, count)))
            return bf_fail(BF_INVALID, "'%s' is %s; %s", path, formats[i].what, formats[i].remedy);
    return BF_OK;
}
