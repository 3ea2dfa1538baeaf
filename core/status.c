#include "core/status.h"

#include <stdarg.h>
#include <stdio.h>

char *bf_message(void)
{
    static _Thread_local char message[BF_MESSAGE_BYTES];
    return message;
}

void bf_set_message(const char *format, ...)
{
    char text[BF_MESSAGE_BYTES]; /* a copy, since an argument may be the current message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char *message = bf_message();
    for (const char *c = text; *c; c++)
        *message++ = (char)((unsigned char)*c < ' ' ? '?' : *c);
    *message = '\0';
}

bf_size_text bf_format_bytes(double bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (; bytes >= 1024 && unit < 6; unit++)
        bytes /= 1024;
    bf_size_text size;
    snprintf(size.text, sizeof size.text, "%.*g %s", bytes < 999 ? 3 : 4, bytes, units[unit]);
    return size;
}
