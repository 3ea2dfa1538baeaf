#include "src/io/pgm.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bf_type type_for(int white)
{
    return (bf_type){'u', white > 255 ? 2 : 1, 1, white > 255};
}

void bf_pgm_format(char *header, size_t room, bf_contents *contents)
{
    contents->type = type_for(contents->white);
    contents->offset = snprintf(header, room, "P5\n%" PRId64 " %" PRId64 "\n%d\n",
                                contents->length[1], contents->length[0], contents->white);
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

/* A single white-space character ends a PGM header. If that is a carriage return, a line feed after
 * it is the first pixel, unless the file has one byte too many. If it has more than one too many,
 * line ends were converted among the pixels too, which has damaged them. */
static bf_status skip_line_feed(FILE *file, int64_t surplus, bf_contents *contents)
{
    if (!surplus || fseeko(file, -1, SEEK_CUR) || getc(file) != '\r' || getc(file) != '\n')
        return BF_OK;
    contents->offset++;
    return surplus == 1 ? BF_OK
                        : bf_fail(BF_INVALID, "its line ends were converted; copy it as binary");
}

/* A plain PGM image is text. Editors may put a byte order mark before it, and may omit the white
 * space that Netpbm needs after the last number. So it is read from a mended copy, `text`, for
 * free(). */
static FILE *open_image(const char *path, char **text)
{
    FILE *volatile file = fopen(path, "rbe");
    char head[6] = "";
    if (!file || !fgets(head, sizeof head, file))
        return file;
    long start = strncmp(head, "\xef\xbb\xbfP2", 5) == 0 ? 3 : 0;
    fseek(file, start, SEEK_SET);
    if (strncmp(head + start, "P2", 2) != 0)
        return file;
    ssize_t length = getdelim(text, &(size_t){0}, '\0', file);
    fclose(file);
    if (length < 0)
        return NULL;
    (*text)[length] = '\n';
    return fmemopen(*text, (size_t)length + 1, "r");
}

/* On an error, Netpbm leaves this function by longjmp. So the caller frees `samples` and `row`. */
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
    contents->length[0] = image.height;
    contents->length[1] = image.width;
    contents->offset = ftello(file);
    int64_t count = contents->length[0] * contents->length[1];
    bool plain = image.format == PGM_FORMAT;
    if (count > (bytes - contents->offset) / (plain ? 1 : contents->type.bytes))
        return bf_fail(BF_INVALID, "it is too short for its %d x %d pixels", image.width,
                       image.height);
    if (!plain)
        return skip_line_feed(file, bytes - contents->offset - count * contents->type.bytes,
                              contents);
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
    char *text = NULL;
    FILE *file = open_image(path, &text);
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
    free(text);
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
