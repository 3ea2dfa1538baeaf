/* A libFuzzer target for the library's own parsers of files and names. What a parser accepts must
 * be sound: an array lies within its file, and a plan's panels cover the data. */
#include "accel/placement.h"
#include "core/hash.h"
#include "sixstep/run/tuning_file.h"
#include "src/io/hdf5/update.h"
#include "src/io/npy.h"
#include "src/io/presto.h"
#include "src/io/presto_inf.h"
#include "src/io/sigmf.h"
#include "src/job/file_list.h"
#include "src/job/journal.h"
#include "tests/io/fuzzing.h"

#include <glob.h>
#include <inttypes.h>

enum { FILE_BYTES = 4096 };

/* ---- Headers ---- */

static void check_size(const bf_contents *contents, int64_t file_bytes)
{
    require(contents->dimensions > 0 && contents->dimensions <= BF_MAX_AXES &&
            contents->offset >= 0);
    for (int a = 0; a < contents->dimensions; a++)
        require(contents->length[a] > 0);
    require(contents->offset + bf_contents_elements(contents) * bf_type_bytes(contents->type) *
                                   contents->channels <=
            file_bytes);
}

static void parse_npy(char *text, size_t size)
{
    bf_contents contents = {.format = BF_NPY, .channels = 1};
    if (size <= FILE_BYTES && !bf_npy_parse(text, size, FILE_BYTES, &contents))
        check_size(&contents, FILE_BYTES);
}

static void parse_inf(char *text, size_t size)
{
    bf_contents contents = {.format = BF_PRESTO_DAT, .channels = 1};
    char *carried = NULL;
    save("x.inf", text, size);
    if (!bf_presto_describe("x.dat", FILE_BYTES, &contents))
        check_size(&contents, FILE_BYTES);
    bf_presto_inf_for("x.dat", "y.fft", &contents, &carried);
    free(carried);
    /* The series is cut or padded, in time or in frequency. */
    for (int i = 0; i < 4; i++)
        free(bf_inf_rewrite(text, (bf_inf_series){"y", i % 2 ? 700 : 3000, i / 2}));
}

static void parse_sigmf(char *text, size_t size)
{
    bf_contents contents = {.format = BF_SIGMF, .channels = 1};
    bf_sigmf_dataset dataset;
    int64_t trailing;
    save("x.sigmf-meta", text, size);
    if (!bf_sigmf_describe("x.sigmf-meta", &contents, dataset.path, &trailing) &&
        !bf_count_elements(&contents, dataset.path, FILE_BYTES - contents.offset - trailing))
        check_size(&contents, FILE_BYTES);
    bf_sigmf_find_dataset("x.sigmf-meta", &dataset);
}

static void inspect(bf_input_request request, const char *text, size_t size)
{
    bf_contents contents;
    save(request.path, text, size);
    if (!bf_input_inspect(request, &contents))
        check_size(&contents, (int64_t)size);
}

/* A raw file is searched for the signatures of the formats that bigfft cannot read. */
static void parse_raw(char *text, size_t size)
{
    inspect((bf_input_request){"x.raw", "uint8", -1}, text, size);
}

/* Each tar header gets its checksum, or the first change to one would end the reading. */
static void parse_archive(char *text, size_t size)
{
    enum { BLOCK = 512, SUM = 148, SUM_BYTES = 8, MAGIC = 257 };
    for (char *block = text; block + BLOCK <= text + size; block += BLOCK) {
        if (memcmp(block + MAGIC, "ustar", 5) != 0)
            continue;
        unsigned sum = 0;
        memset(block + SUM, ' ', SUM_BYTES);
        for (int i = 0; i < BLOCK; i++)
            sum += (unsigned char)block[i];
        snprintf(block + SUM, SUM_BYTES, "%06o", sum);
    }
    inspect((bf_input_request){"x.sigmf", NULL, 0}, text, size);
}

/* ---- Files that bigfft wrote itself ---- */

/* The first byte picks the problem. The journal is read as it is, and again with a true checksum,
 * which lets the changed values through to their checks. */
static void parse_journal(char *text, size_t size)
{
    const bf_shape *const shapes[] = {
        &(bf_shape){.axes = 1, .length = {65536}, .kind = {BF_COMPLEX_DFT}},
        &(bf_shape){.axes = 1, .length = {65536}, .kind = {BF_REAL_DFT}},
        &(bf_shape){
            .axes = 3, .length = {6, 64, 35}, .kind = {BF_NO_TRANSFORM, BF_DCT2, BF_REAL_DFT}},
        &(bf_shape){.axes = 8,
                    .length = {2, 3, 2, 3, 2, 3, 2, 1 << 30},
                    .kind = {BF_COMPLEX_DFT, [7] = BF_COMPLEX_DFT}}};
    if (!size)
        return;
    bf_input input = {.contents.column_major = *text & 8};
    const bf_run run = {.problem = {.shape = *shapes[*text & 3], .inverse = *text & 4},
                        .input = &input};
    json_t *all = json_loadb(text + 1, size - 1, 0, NULL), *work = json_object_get(all, "work");
    bf_journal journal;
    const char *fault;
    save("journal.json", text + 1, size - 1);
    bf_journal_load("journal.json", &run, work, &journal, &fault);
    json_object_del(all, "checksum");
    char *compact = json_dumps(all, JSON_COMPACT | JSON_SORT_KEYS);
    if (compact) {
        json_object_set_new(all, "checksum",
                            json_integer((json_int_t)bf_hash(compact, strlen(compact))));
        unlink("journal.json");
        require(json_dump_file(all, "journal.json", 0) == 0);
    }
    if (!bf_journal_load("journal.json", &run, work, &journal, &fault) && !fault) {
        const bf_out_of_core_plan *plan = &journal.plan;
        double done = bf_fraction_done(plan, journal.done);
        require(done >= 0 && done <= 1 && bf_scratch_file_bytes(plan) >= 0 &&
                bf_shape_elements(&plan->digits, false) ==
                    bf_shape_elements(&run.problem.shape, false));
        for (int s = 0; s < plan->sweeps; s++) {
            const bf_box last = bf_file_panel(plan, s, BF_TARGET, bf_sweep_panels(plan, s) - 1);
            require(bf_box_volume(&last) > 0);
            bf_print_file_sweep(plan, s, stdout);
        }
    }
    free(compact);
    json_decref(all);
}

/* A plan of one rank, and the tuning or variant file that it would save. */
typedef struct {
    bf_resources resources;
    bf_plan plan;
    bf_variant variant;
    char path[PATH_MAX], heading[FILE_BYTES];
} tuned_plan;

static void make_tuned_plan(tuned_plan *self, const char *pattern)
{
    bf_resources *resources = &self->resources;
    resources->team = (bf_team){.comm = MPI_COMM_NULL, .ranks = 1, .node_ranks = 1};
    resources->tuning_folder = ".";
    require(!bf_topology_load(&resources->topology) &&
            !bf_kernels_find("portable", &resources->kernels));
    const bf_shape shape = {.axes = 1, .length = {1 << 24}, .kind = {BF_COMPLEX_DFT}};
    const bf_layout layout =
        bf_natural_layout(1, shape.length, bf_equal_shares(shape.length[0], 1));
    self->plan.problem = (bf_problem){.shape = shape, .layout = {layout, layout}, .scale = 1};
    self->plan.strategy = bf_cpu_strategy(
        &self->plan.problem, &(bf_hardware){1, 1 << 20, 1 << 20, 1, 1, 1}, false, (bf_limits){0});
    bf_tuning_save(&self->plan, resources, &(bf_tuner){0});
    bf_variant_save(&self->plan.problem, resources, &self->variant);
    glob_t found;
    require(glob(pattern, 0, NULL, &found) == 0);
    snprintf(self->path, sizeof self->path, "%s", found.gl_pathv[0]);
    globfree(&found);
    FILE *file = fopen(self->path, "re");
    for (int line = 0; line < 3; line++)
        require(file && fgets(strchr(self->heading, '\0'), FILE_BYTES / 4, file));
    fclose(file);
}

/* The text is the whole file if it starts with '!'. Otherwise it gets the heading and the closing
 * hash, which no fuzzer could guess. */
static void save_tuned(const tuned_plan *self, const char *text, size_t size)
{
    if (*text == '!') {
        save(self->path, text + 1, size - 1);
        return;
    }
    char whole[3 * FILE_BYTES];
    int length = snprintf(whole, sizeof whole, "%s%.*s", self->heading, FILE_BYTES, text);
    length += snprintf(whole + length, sizeof whole - (size_t)length, "end %016" PRIx64 "\n",
                       bf_hash(whole, (size_t)length));
    save(self->path, whole, (size_t)length);
}

static void parse_tuning(char *text, size_t size)
{
    static tuned_plan self;
    if (!*self.path)
        make_tuned_plan(&self, "tuning-*");
    save_tuned(&self, text, size);
    bf_tuner tuner = {.trial_elements = 1};
    bf_tuning_load(&self.plan, &self.resources, &tuner);
    require(tuner.searches <= BF_MAX_SEARCHES);
    for (int i = 0; i < tuner.searches; i++) {
        int widening = tuner.search[i].candidate->tiling.widening;
        require(widening >= 0 && widening < BF_WIDENINGS);
    }
}

static void parse_variant(char *text, size_t size)
{
    static tuned_plan self;
    if (!*self.path)
        make_tuned_plan(&self, "variant-*");
    save_tuned(&self, text, size);
    bf_variant variant = self.variant;
    bf_variant_load(&self.plan.problem, &self.resources, &variant);
    require(variant.limits.sweeps >= 0 && variant.limits.sweeps <= 3 && variant.limits.hops >= 0 &&
            variant.limits.hops <= 2);
}

/* ---- Names ---- */

static void parse_type(char *text, size_t size)
{
    (void)size;
    bf_type type;
    if (bf_type_from_numpy(text, &type) || bf_type_from_sigmf(text, &type))
        require(bf_type_bytes(type) > 0 && bf_type_bytes(type) <= 32);
    bf_choice_parse(text, &(bf_device_choice){0});
}

/* The lines are the name of a file or a dataset, an output folder, and an output format. */
static void parse_name(char *text, size_t size)
{
    (void)size;
    char *words[MOST_WORDS] = {0}, path[PATH_MAX];
    const char *name = text;
    require(split_lines(text, words) > 0);
    const char *dataset = bf_split_dataset(name, path);
    if (dataset)
        require(*path && dataset == name + strlen(path) + 1 && dataset[-1] == ':' &&
                strncmp(name, path, strlen(path)) == 0 && bf_format_of(name) == BF_HDF5);
    else
        require(strcmp(path, strlen(name) < PATH_MAX ? name : "") == 0);
    bf_hdf5_check_output(name);
    bf_sibling(name, ".inf", path);
    bigfft_job *job = bigfft_job_create(name, NULL);
    bigfft_job_set_output_dir(job, words[1], words[2]);
    bf_file_list list = {0};
    if (!bf_check_job(job))
        bf_file_list_make(job, &list);
    bf_file_list_release(&list);
    bigfft_job_destroy(job);
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
    static const parser parsers[] = {{"npy", parse_npy},
                                     {"inf", parse_inf},
                                     {"sigmf", parse_sigmf},
                                     {"raw", parse_raw},
                                     {"archive", parse_archive},
                                     {"journal", parse_journal},
                                     {"tuning", parse_tuning},
                                     {"variant", parse_variant},
                                     {"type", parse_type},
                                     {"name", parse_name},
                                     {0}};
    return run_chosen_parser(parsers, data, size);
}
