#include "src/io/hdf5/packing.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { BLOCK = 512 };

typedef struct {
    int64_t count; /* 0 if the attribute is absent, and -1 if it is text or has too many numbers */
    bool single;   /* whether they are stored as floats */
    double value[BF_MAX_MISSING_VALUES];
} numbers;

static numbers read_numbers(hid_t dataset, const char *name)
{
    numbers found = {0};
    if (!bf_hdf5_has_attribute(dataset, name))
        return found;
    BF_SCOPED attribute = H5Aopen(dataset, name, H5P_DEFAULT);
    BF_SCOPED type = H5Aget_type(attribute);
    BF_SCOPED space = H5Aget_space(attribute);
    H5T_class_t class = H5Tget_class(type);
    found.count = H5Sget_simple_extent_npoints(space);
    found.single = class == H5T_FLOAT && H5Tget_size(type) <= sizeof(float);
    if (found.count > BF_MAX_MISSING_VALUES ||
        (class != H5T_INTEGER && class != H5T_FLOAT && class != H5T_ENUM) ||
        H5Aread(attribute, H5T_NATIVE_DOUBLE, found.value) < 0)
        found.count = -1;
    return found;
}

static bool can_store(bf_type type, double value)
{
    if (type.kind == 'f')
        return type.bytes == sizeof(double) || (float)value == value;
    double span = ldexp(1, 8 * type.bytes), lowest = type.kind == 'i' ? -span / 2 : 0;
    return value == rint(value) && value >= lowest && value < lowest + span;
}

/* Under _Unsigned, the attributes too are unsigned numbers in a signed type. */
static double as_stored(const bf_packing *self, double value)
{
    if (self->stored.kind == 'u' && value < 0)
        return value + ldexp(1, 8 * self->stored.bytes);
    return self->stored.kind == 'f' && self->stored.bytes == sizeof(float) ? (float)value : value;
}

/* A limit that the declared type cannot hold is ignored. Some files state it in unpacked units. */
static bool are_limits(const numbers *limits, int count, bf_type declared)
{
    return limits->count == count && can_store(declared, limits->value[0]) &&
           can_store(declared, limits->value[count - 1]);
}

static void take_limits(bf_packing *self, hid_t dataset, bf_type declared)
{
    numbers range = read_numbers(dataset, "valid_range");
    numbers lowest = read_numbers(dataset, "valid_min");
    numbers highest = read_numbers(dataset, "valid_max");
    bool has_range = are_limits(&range, 2, declared);
    if (has_range || are_limits(&lowest, 1, declared))
        self->lowest = as_stored(self, has_range ? range.value[0] : lowest.value[0]);
    if (has_range || are_limits(&highest, 1, declared))
        self->highest = as_stored(self, has_range ? range.value[1] : highest.value[0]);
}

/* These are the numbers that the netCDF format fixes. */
static double default_fill_value(bf_type type)
{
    double span = ldexp(1, 8 * type.bytes);
    return type.kind == 'f' ? 0x1.ep122 : type.kind == 'i' ? 1 - span / 2 : span - 1;
}

/* Bytes have a default only if the variable was filled with it when it was created. */
static bool has_default_fill_value(hid_t dataset, bf_type type)
{
    BF_SCOPED creation = H5Dget_create_plist(dataset);
    H5D_fill_value_t state = H5D_FILL_VALUE_UNDEFINED;
    H5Pfill_value_defined(creation, &state);
    return type.bytes > 1 || state == H5D_FILL_VALUE_USER_DEFINED;
}

static void take_missing_values(bf_packing *self, hid_t dataset, bf_type declared, bool in_netcdf)
{
    numbers missing = read_numbers(dataset, "missing_value");
    numbers fill = read_numbers(dataset, "_FillValue");
    for (int i = 0; i < missing.count; i++)
        if (declared.kind != 'u' || missing.value[i] >= 0)
            self->missing[self->missing_count++] = as_stored(self, missing.value[i]);
    if (fill.count > 0 && (declared.kind != 'u' || fill.value[0] >= 0))
        self->missing[self->missing_count++] = as_stored(self, fill.value[0]);
    else if (in_netcdf && has_default_fill_value(dataset, declared))
        self->missing[self->missing_count++] = default_fill_value(declared);
}

/* The unpacked type is the one that NumPy's arithmetic gives. */
static bf_status take_scale(bf_packing *self, hid_t dataset, const char *name)
{
    numbers scale = read_numbers(dataset, "scale_factor");
    numbers offset = read_numbers(dataset, "add_offset");
    if (scale.count < 0 || scale.count > 1 || offset.count < 0 || offset.count > 1)
        return bf_fail(BF_INVALID,
                       "the scale_factor or add_offset of '%s' is not one number; correct or "
                       "remove that attribute",
                       name);
    self->scale = scale.count ? scale.value[0] : 1;
    self->offset = offset.count ? offset.value[0] : 0;
    self->scales = self->scale != 1 || self->offset != 0;
    if (self->scales && self->stored.parts == 2)
        return bf_fail(BF_INVALID,
                       "'%s' has complex numbers and a scale_factor or add_offset, which netCDF "
                       "defines only for real ones; apply and remove that attribute",
                       name);
    bool single = (scale.single || !scale.count) && (offset.single || !offset.count) &&
                  self->stored.bytes <= (self->stored.kind == 'f' ? 4 : 2);
    if (self->scales)
        self->unpacked = (bf_type){'f', single ? sizeof(float) : sizeof(double), 1, false};
    return BF_OK;
}

bf_status bf_packing_describe(bf_packing *self, hid_t dataset, bf_type stored, bool in_netcdf,
                              const char *name)
{
    *self = (bf_packing){.stored = stored, .lowest = -INFINITY, .highest = INFINITY};
    if (stored.kind == 'i' && bf_hdf5_has_text(dataset, "_Unsigned", "true"))
        self->stored.kind = 'u';
    self->unpacked = self->stored;
    if (stored.parts == 1) {
        take_limits(self, dataset, stored);
        take_missing_values(self, dataset, stored, in_netcdf);
    }
    self->masks = self->missing_count || isfinite(self->lowest) || isfinite(self->highest);
    return take_scale(self, dataset, name);
}

/* Returns the kind of attribute that marks a stored number as missing, or null. */
static const char *mark_of(const bf_packing *self, double number)
{
    for (int i = 0; i < self->missing_count; i++)
        if (number == self->missing[i])
            return "its fill value or missing_value";
    return number < self->lowest || number > self->highest ? "outside its valid range" : NULL;
}

/* NumPy rounds the product before it adds, which the volatile keeps a compiler from fusing. */
static void store_scaled(const bf_packing *self, double number, char *data, int64_t index)
{
    volatile double product = number * self->scale;
    double value = product + self->offset;
    float narrow = (float)product + (float)self->offset;
    bool single = self->unpacked.bytes == sizeof narrow;
    memcpy(data + index * self->unpacked.bytes, single ? (void *)&narrow : (void *)&value,
           (size_t)self->unpacked.bytes);
}

/* The last block comes first, so that no unpacked element covers a stored one yet to be read. */
bf_status bf_unpack(const bf_packing *self, bf_range elements, char *data, const char *name)
{
    int64_t size = self->stored.bytes, first_missing = -1;
    double missing_number = 0;
    for (int64_t end = bf_length(elements); end > 0 && (self->scales || self->masks);
         end -= BLOCK) {
        int64_t begin = bf_max(end - BLOCK, 0);
        char stored[BLOCK * sizeof(double)];
        double decoded[BLOCK];
        memcpy(stored, data + begin * size, (size_t)((end - begin) * size));
        bf_decode(self->stored, stored, size, end - begin, decoded);
        for (int64_t i = end - 1; i >= begin; i--) {
            double number = decoded[i - begin];
            if (mark_of(self, number))
                first_missing = i, missing_number = number;
            if (self->scales)
                store_scaled(self, number, data, i);
        }
    }
    if (first_missing < 0)
        return BF_OK;
    return bf_fail(BF_INVALID,
                   "element %" PRId64 " of '%s' is missing, since %g is %s; a transform needs "
                   "every element, so fill the gaps, as numpy.ma.filled(x, 0) does",
                   elements.begin + first_missing, name, missing_number,
                   mark_of(self, missing_number));
}
