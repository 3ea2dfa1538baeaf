#include "src/io/pgm.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bf_type type_for(int white)
{
    return (bf_type){'u', white > 255 ? 2 : 1, 1, white > 255};
}

void bf_pgm_format(char *header, size_t room, bf_contents *contents)
{
    contents->type = type_for(contents->white);
    contents->offset = snprintf(header, room, "P5\n%" PRId64 " %" PRId64 "\n%d\n",
                                contents->columns, contents->rows, contents->white);
}

void bf_pgm_encode(const bf_contents *contents, double value, unsigned char *samples, int64_t index)
{
    int level = (int)rint(fmin(fmax(value, 0), contents->white)), size = contents->type.bytes;
    samples[size * index] = (unsigned char)(level >> 8);
    samples[size * index + size - 1] = (unsigned char)level;
}

#ifdef BF_HAVE_NETPBM
#include <netpbm/pam.h>
#include <setjmp.h>

static void keep_message(const char *text)
{
    bf_set_message("%s", text);
}

/* The library jumps out of this on an error, so what it allocates is the caller's. */
static bf_status read_image(FILE *file, int64_t bytes, bf_contents *contents, char **samples,
                            tuple *volatile *row)
{
    struct pam image;
    pnm_readpaminit(file, &image, PAM_STRUCT_SIZE(tuple_type));
    if (image.format != PGM_FORMAT && image.format != RPGM_FORMAT)
        return bf_fail(BF_INVALID,
                       "it is a colour or black-and-white image; ppmtopgm makes it grey");
    contents->white = (int)image.maxval;
    contents->type = type_for(contents->white);
    contents->dimensions = 2;
    contents->rows = image.height;
    contents->columns = image.width;
    contents->offset = ftello(file);
    int64_t count = contents->rows * contents->columns;
    bool plain = image.format == PGM_FORMAT;
    if (count > (bytes - contents->offset) / (plain ? 1 : contents->type.bytes))
        return bf_fail(BF_INVALID, "it is too short for its %d x %d pixels", image.width,
                       image.height);
    if (!plain)
        return BF_OK;
    if (!(*samples = malloc((size_t)(count * contents->type.bytes))))
        return bf_fail(BF_NO_MEMORY, "there is no memory for its pixels");
    *row = pnm_allocpamrow(&image);
    for (int64_t i = 0; i < count; i++) {
        if (i % image.width == 0)
            pnm_readpamrow(&image, *row);
        bf_pgm_encode(contents, (double)(*row)[i % image.width][0], (unsigned char *)*samples, i);
    }
    return BF_OK;
}

bf_status bf_pgm_describe(const char *path, int64_t bytes, bf_contents *contents, char **samples)
{
    FILE *file = fopen(path, "rbe");
    tuple *volatile row = NULL;
    volatile bf_status status = bf_fail(BF_INVALID, "it cannot be opened");
    jmp_buf failure, *outer;
    pm_setusererrormsgfn(keep_message);
    pm_setjmpbufsave(&failure, &outer);
    if (file && !setjmp(failure))
        status = read_image(file, bytes, contents, samples, &row);
    pm_setjmpbuf(outer);
    pm_setusererrormsgfn(NULL);
    if (row)
        pnm_freepamrow(row);
    if (file)
        fclose(file);
    return status ? bf_fail(status, "'%s' is not a whole PGM image: %s", path, bf_message())
                  : BF_OK;
}
#else
bf_status bf_pgm_describe(const char *path, int64_t bytes, bf_contents *contents, char **samples)
{
    (void)bytes, (void)contents, (void)samples;
    return bf_fail(BF_UNSUPPORTED,
                   "reading '%s' needs Netpbm, which this build lacks; use a .npy file", path);
}
#endif
