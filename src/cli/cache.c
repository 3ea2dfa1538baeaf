#include "src/cli/cache.h"

#include "core/hash.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* FFTW's wisdom suits one model of processor, but nodes of several models may share a home folder.
 * So the file's name includes a hash of the model. */
static unsigned hash_of_model(void)
{
    uint64_t model = 0;
    FILE *processors = fopen("/proc/cpuinfo", "re");
    for (char line[256]; processors && fgets(line, sizeof line, processors) && line[0] != '\n';)
        if (strncmp(line, "model", 5) == 0 || strncmp(line, "CPU part", 8) == 0)
            for (const char *c = line; *c; c++)
                model = bf_scramble(model + (unsigned char)*c);
    if (processors)
        fclose(processors);
    return (unsigned)(model >> 32);
}

void bf_use_cache(bigfft_options *options, bool measures)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool by_xdg = cache && cache[0] == '/';
    if (!by_xdg && !home)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s/bigfft/fftw-%08x.wisdom", by_xdg ? cache : home,
             by_xdg ? "" : "/.cache", hash_of_model());
    for (char *slash = path; measures && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700); /* if this fails, the next job merely has to measure again */
        *slash = '/';
    }
    bigfft_set_wisdom_file(options, path);
    char *name = strrchr(path, '/');
    if (name)
        *name = '\0';
    bigfft_set_tuning_folder(options, path);
}
