/* A libFuzzer target for the parsers of headers. The first byte picks one. What a parser accepts
 * must lie within its file. */
#include "src/io/npy.h"
#include "src/io/presto.h"
#include "src/io/sigmf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_BYTES = 4096 };

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void save(const char *path, const char *text, size_t size)
{
    FILE *file = fopen(path, "we");
    require(file && fwrite(text, 1, size, file) == size && fclose(file) == 0);
}

static void check_size(const bf_contents *contents, int64_t spare)
{
    require(contents->dimensions > 0 && contents->dimensions <= BF_MAX_AXES &&
            contents->offset >= 0);
    for (int a = 0; a < contents->dimensions; a++)
        require(contents->length[a] > 0);
    require(contents->offset +
                (bf_contents_elements(contents) - spare) * bf_type_bytes(contents->type) <=
            FILE_BYTES);
}

static void parse(int parser, const char *text, size_t size)
{
    bf_contents contents = {.format = BF_PRESTO_DAT, .channels = 1};
    char path[PATH_MAX], *carried = NULL;
    int64_t trailing;
    if (parser == 0 && size <= FILE_BYTES && !bf_npy_parse(text, size, FILE_BYTES, &contents))
        check_size(&contents, 0);
    if (parser == 1) {
        save("x.inf", text, size);
        if (!bf_presto_describe("x.dat", FILE_BYTES, &contents))
            check_size(&contents, 0);
        bf_presto_inf_for("x.dat", "y.fft", &contents, &carried);
        free(carried);
    }
    if (parser == 2) {
        save("x.sigmf-meta", text, size);
        if (!bf_sigmf_describe("x.sigmf-meta", &contents, path, &trailing) &&
            !bf_count_elements(&contents, path, FILE_BYTES - contents.offset - trailing))
            check_size(&contents, 0);
    }
    if (parser == 3 &&
        (bf_type_from_numpy(text, &contents.type) || bf_type_from_sigmf(text, &contents.type)))
        require(bf_type_bytes(contents.type) > 0 && bf_type_bytes(contents.type) <= 32);
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
    char *text = size ? calloc(size, 1) : NULL;
    if (text) {
        memcpy(text, data + 1, size - 1);
        parse(data[0] % 4, text, size - 1);
    }
    free(text);
    return 0;
}
