#include "src/cli/unused_flags.h"

#include <stdbool.h>
#include <string.h>

static bool has_effect(int flag, bf_command command, bool dry_run)
{
    static const bool in_listing[FLAGS] = {
        [PRECISION] = true,    [THREADS] = true,          [ACCEL] = true,
        [ACCEL_KERNEL] = true, [ACCEL_ARITHMETIC] = true, [JSON] = true};
    static const bool in_calibration[FLAGS] = {
        [LOG2N] = true,   [SIZE] = true,  [PRECISION] = true, [THREADS] = true,
        [KERNELS] = true, [ACCEL] = true, [MACHINE] = true,   [JSON] = true};
    static const bool beyond_the_model[FLAGS] = {
        [TUNE] = true,         [KERNELS] = true,          [ACCEL_LENGTH] = true,
        [ACCEL_KERNEL] = true, [ACCEL_ARITHMETIC] = true, [SCHEDULE] = true,
        [ACCEL_SHARE] = true};
    if (command == BF_LIST_DEVICES)
        return in_listing[flag];
    if (command == BF_CALIBRATE)
        return in_calibration[flag];
    return !(dry_run && beyond_the_model[flag]);
}

/* Returns null unless a transform has a flag without the other that it works on. */
static const char *describe_lone_flag(const char *const given[FLAGS])
{
    if (given[PAD] && !given[LOG2N] && !given[SIZE] && !given[SHAPE])
        return "--pad has no effect without --size or --shape";
    if (given[POWER] && !given[OUTPUT] && !given[OUTPUT_DIR] && !given[DRY_RUN])
        return "--power has no effect without --output";
    if (given[SCRATCH] && !given[INPUT] && !given[OUTPUT_DIR])
        return "--scratch has no effect without --input";
    return NULL;
}

void bf_describe_unused_flags(const char *const given[FLAGS], bf_command command,
                              char warning[BF_UNUSED_FLAGS_BYTES])
{
    const char *opening = command == BF_LIST_DEVICES ? "bigfft devices ignores"
                          : command == BF_CALIBRATE  ? "bigfft calibrate ignores"
                                                     : "the predicted time ignores";
    *warning = '\0';
    for (int flag = 0; flag < FLAGS && !given[HELP] && !given[VERSION]; flag++) {
        size_t used = strlen(warning);
        if (given[flag] && !has_effect(flag, command, given[DRY_RUN]))
            snprintf(warning + used, BF_UNUSED_FLAGS_BYTES - used, "%s --%s", used ? "," : opening,
                     bf_flag_name(flag));
    }
    if (!*warning && command == BF_TRANSFORM && describe_lone_flag(given))
        snprintf(warning, BF_UNUSED_FLAGS_BYTES, "%s", describe_lone_flag(given));
}
