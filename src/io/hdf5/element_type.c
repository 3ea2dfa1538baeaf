#include "src/io/hdf5/element_type.h"

#include <strings.h>

static bool is_ieee(hid_t stored, int bytes)
{
    size_t sign, exponent_at, exponent_bits, fraction_at, fraction_bits;
    size_t expected = bytes == 2 ? 5 : bytes == 4 ? 8 : 11, last = 8 * (size_t)bytes - 1;
    return bytes > 1 &&
           H5Tget_fields(stored, &sign, &exponent_at, &exponent_bits, &fraction_at,
                         &fraction_bits) >= 0 &&
           sign == last && exponent_bits == expected && exponent_at == last - expected &&
           fraction_at == 0 && fraction_bits == exponent_at &&
           H5Tget_ebias(stored) == ((size_t)1 << (expected - 1)) - 1 &&
           H5Tget_norm(stored) == H5T_NORM_IMPLIED;
}

static bool is_number(hid_t stored)
{
    return H5Tget_class(stored) == H5T_INTEGER || H5Tget_class(stored) == H5T_FLOAT;
}

/* Whether bf_decode knows this real type. h5py stores booleans as an enumeration, and PyTables as a
 * field of bits. */
static bool is_plain(hid_t stored, bf_type *type)
{
    H5T_class_t class = H5Tget_class(stored);
    if (!is_number(stored) && class != H5T_ENUM && class != H5T_BITFIELD)
        return false;
    size_t bytes = H5Tget_size(stored);
    H5T_order_t order = H5Tget_order(stored);
    if (bytes > 8 || bytes & (bytes - 1) || H5Tget_precision(stored) != 8 * bytes ||
        order == H5T_ORDER_VAX)
        return false;
    *type = (bf_type){'u', (int)bytes, 1, order == H5T_ORDER_BE};
    if (class == H5T_FLOAT)
        type->kind = 'f';
    else if (class != H5T_BITFIELD && H5Tget_sign(stored) == H5T_SGN_2)
        type->kind = 'i';
    return class != H5T_FLOAT || is_ieee(stored, type->bytes);
}

static hid_t pair_of(hid_t part, const char *real, const char *imaginary)
{
    size_t bytes = H5Tget_size(part);
    hid_t pair = H5Tcreate(H5T_COMPOUND, 2 * bytes);
    H5Tinsert(pair, real, 0, part);
    H5Tinsert(pair, imaginary, bytes, part);
    return pair;
}

static bool name_the_parts(const char *real, const char *imaginary)
{
    static const char *const names[][2] = {
        {"r", "i"}, {"re", "im"}, {"real", "imag"}, {"real", "imaginary"}};
    for (int i = 0; i < BF_COUNT(names) && real && imaginary; i++)
        if (strcasecmp(real, names[i][0]) == 0 && strcasecmp(imaginary, names[i][1]) == 0)
            return true;
    return false;
}

/* libhdf5 matches the fields of records by name, and so mends their order and any gaps. */
static hid_t complex_type_to_read(hid_t stored, bf_type *type)
{
    BF_SCOPED first = H5Tget_member_type(stored, 0);
    BF_SCOPED second = H5Tget_member_type(stored, 1);
    char *names[] = {H5Tget_member_name(stored, 0), H5Tget_member_name(stored, 1)};
    int real = name_the_parts(names[1], names[0]);
    hid_t pair = H5I_INVALID_HID;
    if (is_number(first) && is_number(second) && name_the_parts(names[real], names[!real])) {
        bool plain = H5Tequal(first, second) > 0 && is_plain(first, type);
        if (!plain)
            *type = (bf_type){'f', sizeof(double), 2, false};
        type->parts = 2;
        pair = pair_of(plain ? first : H5T_NATIVE_DOUBLE, names[real], names[!real]);
    }
    H5free_memory(names[0]);
    H5free_memory(names[1]);
    return pair;
}

hid_t bf_hdf5_type_to_read(hid_t stored, bf_type *type)
{
    if (H5Tget_class(stored) == H5T_COMPOUND && H5Tget_nmembers(stored) == 2)
        return complex_type_to_read(stored, type);
#if H5_VERS_MAJOR >= 2
    if (H5Tget_class(stored) == H5T_COMPLEX) {
        BF_SCOPED part = H5Tget_super(stored);
        bool plain = is_plain(part, type);
        *type = plain ? *type : (bf_type){'f', sizeof(double), 2, false};
        type->parts = 2;
        return plain ? H5Tcopy(stored) : H5Tcomplex_create(H5T_NATIVE_DOUBLE);
    }
#endif
    if (is_plain(stored, type))
        return H5Tcopy(stored);
    *type = (bf_type){'f', sizeof(double), 1, false};
    return is_number(stored) ? H5Tcopy(H5T_NATIVE_DOUBLE) : H5I_INVALID_HID;
}

hid_t bf_hdf5_type_to_write(bf_type type)
{
    hid_t part = type.bytes == sizeof(float) ? H5T_IEEE_F32LE : H5T_IEEE_F64LE;
    return type.parts == 2 ? pair_of(part, "r", "i") : H5Tcopy(part);
}
