/* What the libFuzzer targets share. The variable PARSER picks one of a target's parsers, which
 * works in the current folder. */
#ifndef TESTS_FUZZING_H
#define TESTS_FUZZING_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WORDS = 64 };

/* It gets its own copy of the bytes, with a null after them. */
typedef struct {
    const char *name;
    void (*parse)(char *text, size_t size);
} parser;

static inline void require(bool condition)
{
    if (!condition)
        abort();
}

/* Some file systems flush a file that is truncated and rewritten, so this makes a new one. */
static inline void save(const char *path, const char *text, size_t size)
{
    unlink(path);
    FILE *file = fopen(path, "we");
    require(file && fwrite(text, 1, size, file) == size && fclose(file) == 0);
}

static inline int split_lines(char *text, char *words[MOST_WORDS])
{
    int count = 0;
    while (text && count < MOST_WORDS)
        words[count++] = strsep(&text, "\n");
    return count;
}

/* The list ends with a null name. */
static inline int run_chosen_parser(const parser *list, const unsigned char *data, size_t size)
{
    const char *wanted = getenv("PARSER");
    while (wanted && list->name && strcmp(wanted, list->name) != 0)
        list++;
    char *text = calloc(size + 1, 1);
    require(wanted && list->name && text);
    memcpy(text, data, size);
    list->parse(text, size);
    free(text);
    return 0;
}

#endif
