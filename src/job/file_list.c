#include "src/job/file_list.h"

#include "core/hash.h"
#include "core/save.h"
#include "src/io/sigmf.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bf_status out_of_memory(void)
{
    return bf_fail(BF_NO_MEMORY, "cannot allocate the list of files");
}

/* An output has its input's extension, unless that format cannot hold the result. PRESTO's .dat and
 * .fft files turn into each other where the transform is the real DFT. */
static const char *default_extension(const bigfft_job *job, const char *input)
{
    const bigfft_options *options = job->options;
    bool gives_bins = !job->power && !job->dtype && options->direction == BIGFFT_FORWARD &&
                      (options->kind_count <= 0 || options->kinds[0] == BIGFFT_DFT);
    switch (bf_format_of(input)) {
    case BF_PRESTO_DAT:
        return gives_bins && !bf_is_batch(job) && job->dimensions <= 1 ? ".fft" : ".npy";
    case BF_PRESTO_FFT:
        return ".dat";
    case BF_PGM:
        return ".npy";
    default:
        return bf_has_extension(input, ".sigmf") && !job->dtype ? ".sigmf-data"
                                                                : bf_extension(input);
    }
}

/* The format is an extension, with or without its dot. "sigmf" stands for a recording. */
static bf_status parse_format(const char *format, char *extension, size_t room)
{
    const char *bare = format + (*format == '.');
    snprintf(extension, room, ".%s%s", bare, strcmp(bare, "sigmf") == 0 ? "-data" : "");
    bf_format known = bf_format_of(extension);
    if (known != BF_UNKNOWN_FORMAT && known != BF_PGM && !strpbrk(bare, "./"))
        return BF_OK;
    return bf_fail(BF_INVALID,
                   "--output-format takes an extension such as npy, fft, dat, sigmf-data or raw, "
                   "not '%.64s'",
                   format);
}

/* An output's name is the folder, the input's name without its extension, and three more parts. */
static bf_status join_name(const char *folder, const char *input, const char *const part[3],
                           char **output)
{
    const char *name = bf_base_name(input), *slash = *bf_base_name(folder) ? "/" : "";
    int stem = (int)(bf_extension(name) - name);
    if (asprintf(output, "%s%s%.*s%s%s%s", folder, slash, stem, name, part[0], part[1], part[2]) >=
        0)
        return BF_OK;
    *output = NULL;
    return out_of_memory();
}

static bf_status name_output(const char *folder, const char *input, const char *extension,
                             char **output)
{
    if (!*bf_base_name(input))
        return bf_fail(BF_INVALID, "'%s' is a folder; name the files in it", input);
    return join_name(folder, input, (const char *[]){extension, "", ""}, output);
}

/* Many files may have one dataset, and one file many, so the output takes both names. A null
 * `extension` keeps the file's. */
static bf_status name_output_of_dataset(const char *folder, const char *file, const char *dataset,
                                        const char *extension, char **output)
{
    if (extension && bf_format_of(extension) != BF_HDF5)
        return join_name(folder, file, (const char *[]){"_", bf_base_name(dataset), extension},
                         output);
    const char *const parts[] = {extension ? extension : bf_extension(bf_base_name(file)), ":/",
                                 dataset + (*dataset == '/')};
    return join_name(folder, file, parts, output);
}

bf_status bf_file_list_make(const bigfft_job *job, bf_file_list *list)
{
    int first = job->input != NULL, count = first + job->many.count;
    *list = (bf_file_list){.inputs = calloc((size_t)count, sizeof(char *)),
                           .outputs = calloc((size_t)count, sizeof(char *))};
    if (!list->inputs || !list->outputs)
        return out_of_memory();
    list->count = count;
    char named[32], file[PATH_MAX];
    const char *format = job->many.format;
    bf_status status = format ? parse_format(format, named, sizeof named) : BF_OK;
    for (int i = 0; i < count && !status; i++) {
        char *input = list->inputs[i] = i < first ? job->input : job->many.inputs[i - first];
        const char *dataset = bf_split_dataset(input, file);
        if (job->many.folder && dataset)
            status = name_output_of_dataset(job->many.folder, file, dataset, format ? named : NULL,
                                            &list->outputs[i]);
        else if (job->many.folder)
            status = name_output(job->many.folder, input,
                                 format ? named : default_extension(job, input), &list->outputs[i]);
    }
    return status;
}

void bf_file_list_release(bf_file_list *list)
{
    for (int i = 0; i < list->count; i++)
        free(list->outputs[i]);
    free(list->outputs);
    free(list->inputs);
}

bigfft_job bf_job_of_file(const bigfft_job *job, const bf_file_list *list, int place)
{
    bigfft_job of_file = *job;
    of_file.input = list->inputs[place];
    of_file.output = list->outputs[place];
    memset(&of_file.many, 0, sizeof of_file.many);
    of_file.signals &=
        ~BIGFFT_SAVE_ON_SIGNAL; /* the other files' ranks would not stop with these */
    return of_file;
}

/* Finds the data file behind a name, and its header, which is empty for a format without one. */
static void find_data_and_header(const char *name, bool is_output, char data[PATH_MAX],
                                 char header[PATH_MAX])
{
    bf_format format = bf_format_of(name);
    bf_sigmf_dataset dataset;
    bf_split_dataset(name, data);
    *header = '\0';
    if (format == BF_PRESTO_DAT || format == BF_PRESTO_FFT)
        bf_sibling(name, ".inf", header);
    if (format != BF_SIGMF || bf_sibling(name, ".sigmf-meta", header))
        return;
    if (!is_output && !bf_sigmf_find_dataset(header, &dataset))
        memcpy(data, dataset.path, PATH_MAX);
    else
        bf_sibling(name, ".sigmf-data", data);
}

/* A file that the job reads or writes. Two paths to one file have the same key. */
typedef struct {
    uint64_t key;
    char *path;
    int owner; /* the place in the list of the input to which it belongs */
    bool written, is_header;
} used_file;

static uint64_t key_of(const char *path)
{
    char target[PATH_MAX];
    uint64_t key = 0;
    for (const char *c = bf_base_name(bf_follow_links(path, target) ? path : target); *c; c++)
        key = bf_scramble(key + (uint64_t)tolower((unsigned char)*c));
    return key;
}

/* Within a key, the outputs come first, and in the list's order. */
static int compare_used_files(const void *a, const void *b)
{
    const used_file *first = a, *second = b;
    if (first->key != second->key)
        return first->key < second->key ? -1 : 1;
    return first->written != second->written ? second->written - first->written
                                             : first->owner - second->owner;
}

/* Gives `used` up to four files for each input, and counts them. */
static bf_status list_used_files(const bf_file_list *list, used_file *used, int *count)
{
    for (int i = 0; i < 2 * list->count; i++) {
        char paths[2][PATH_MAX];
        bool written = i % 2;
        find_data_and_header((written ? list->outputs : list->inputs)[i / 2], written, paths[0],
                             paths[1]);
        for (int header = 0; header < 2 && *paths[header]; header++) {
            used[*count] =
                (used_file){key_of(paths[header]), strdup(paths[header]), i / 2, written, header};
            if (!used[(*count)++].path)
                return out_of_memory();
        }
    }
    return BF_OK;
}

/* The outputs of different datasets of one file may share a file too. */
static bool are_sibling_datasets(const bf_file_list *list, int first, int second)
{
    char files[2][PATH_MAX];
    return bf_format_of(list->outputs[first]) == BF_HDF5 &&
           strcmp(list->outputs[first], list->outputs[second]) != 0 &&
           bf_split_dataset(list->inputs[first], files[0]) &&
           bf_split_dataset(list->inputs[second], files[1]) && bf_same_target(files[0], files[1]);
}

/* An output may share its header with its own input, as x.fft does with x.dat. The job of that file
 * checks that the header is true of both. */
static bf_status check_pair(const bf_file_list *list, const used_file *output,
                            const used_file *other)
{
    const char *input = list->inputs[output->owner], *other_input = list->inputs[other->owner];
    if ((output->owner == other->owner && output->is_header && other->is_header) ||
        (strcmp(output->path, other->path) != 0 && !bf_same_target(output->path, other->path)))
        return BF_OK;
    if (other->written && are_sibling_datasets(list, output->owner, other->owner))
        return BF_OK;
    if (other->written)
        return bf_fail(BF_INVALID,
                       "'%s' and '%s' would both be written to '%s'; name only one of them, or "
                       "give each a run with its own --output-dir",
                       input, other_input, output->path);
    return bf_fail(BF_INVALID,
                   "the output of '%s' would replace the input '%s'; choose another --output-dir "
                   "or --output-format",
                   input, other->path);
}

static bf_status check_outputs(const bf_file_list *list)
{
    int count = 0;
    used_file *used = calloc(4 * (size_t)list->count, sizeof *used);
    bf_status status = used ? list_used_files(list, used, &count) : out_of_memory();
    if (!status)
        qsort(used, (size_t)count, sizeof *used, compare_used_files);
    for (int i = 0; i < count && !status; i++)
        for (int j = i + 1; used[i].written && j < count && used[j].key == used[i].key && !status;
             j++)
            status = check_pair(list, &used[i], &used[j]);
    for (int i = 0; i < count; i++)
        free(used[i].path);
    free(used);
    return status;
}

/* Makes a folder and its parents, as mkdir -p does. Returns an errno. */
static int make_folder(const char *folder)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/", folder) >= PATH_MAX)
        return ENAMETOOLONG;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (access(path, F_OK) && mkdir(path, 0777) && errno != EEXIST)
            return errno;
        *slash = '/';
    }
    return access(path, W_OK | X_OK) ? errno : 0;
}

/* A new folder can make a path such as new/../old lead to the inputs, so the check is repeated. */
bf_status bf_prepare_outputs(const bf_file_list *list, const char *folder)
{
    bool existed = access(folder, F_OK) == 0;
    bf_status status = check_outputs(list);
    if (status)
        return status;
    int error = make_folder(folder);
    if (error)
        return bf_fail(BF_INVALID,
                       "cannot write in the folder '%s': %s; choose another --output-dir", folder,
                       strerror(error));
    return existed ? BF_OK : check_outputs(list);
}
