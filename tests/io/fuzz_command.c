/* A libFuzzer target for the command's parsers of flags and of the machine file. A dry run takes
 * what they accept through the library's checks and its planning. */
#include "core/arith.h"
#include "src/cli/dry_run.h"
#include "tests/io/fuzzing.h"

enum { MOST_RANKS = 100 };

/* Plans for a million ranks would take the fuzzer's whole time. With all the memory there is, the
 * search for the fewest nodes ends at the first. */
static void predict(bf_settings *settings)
{
    const int counts[] = {settings->ranks, settings->nodes, settings->ranks_per_node,
                          settings->grid_ranks, settings->gpus_per_node};
    for (int i = 0; i < BF_COUNT(counts); i++)
        if (counts[i] > MOST_RANKS)
            return;
    settings->memory_bytes = 0x1p60;
    bf_dry_run(settings, 1);
}

static void run_words(int count, char **words)
{
    bf_settings settings;
    optind = 0; /* getopt_long is to start afresh */
    if (!bf_settings_parse(&settings, count, words) && settings.dry_run && !settings.help &&
        !settings.version)
        predict(&settings);
    bigfft_job_destroy(settings.job);
}

/* Each line is a word. Without a slash, none can name a file outside this folder. */
static void parse_flags(char *text, size_t size)
{
    (void)size;
    char *words[MOST_WORDS + 2] = {"bigfft"};
    if (!strchr(text, '/'))
        run_words(1 + split_lines(text, words + 1), words);
}

static void parse_machine(char *text, size_t size)
{
    char *words[] = {"bigfft", "--dry-run", "--log2n=20", "--ranks=4", "--machine=m.json", NULL};
    save("m.json", text, size);
    run_words(BF_COUNT(words) - 1, words);
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
    static const parser parsers[] = {{"flags", parse_flags}, {"machine", parse_machine}, {0}};
    return run_chosen_parser(parsers, data, size);
}
