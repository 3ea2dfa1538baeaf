/* Status codes, and the error message that goes with this thread's latest failure. */
#ifndef BF_STATUS_H
#define BF_STATUS_H

/* These have the same values as the public enum bigfft_status. */
typedef enum {
    BF_OK,
    BF_INVALID,
    BF_UNSUPPORTED,
    BF_NO_MEMORY,
    BF_FAILED,
    BF_STOPPED = 6 /* only of a job: BIGFFT_STOPPED */
} bf_status;

enum { BF_MESSAGE_BYTES = 8192 }; /* room for the longest path and a sentence */

char *bf_message(void);

/* Sets this thread's error message. Control characters, which file names may hold, become '?', so
 * that the message stays one line. */
__attribute__((format(printf, 1, 2))) void bf_set_message(const char *format, ...);

#define bf_fail(status, ...) (bf_set_message(__VA_ARGS__), (status))

/* A byte count as people read it: "16 GiB". */
typedef struct {
    char text[32];
} bf_size_text;

bf_size_text bf_format_bytes(double bytes);

#endif
