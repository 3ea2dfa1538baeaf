#include "accel/recipe.h"

#include <math.h>
#include <string.h>

const char *const bf_accel_kernel_names[] = {"stockham", "mm-dft", "mv-fft", NULL};
const char *const bf_arithmetic_names[] = {"native", "bf16", "int8", NULL};

enum { MV_ORDER = 32 };

/* The error bound for bf16. Rounding both operands to 8 bits costs 0.23% in each matrix product,
 * and a plan has at most six products in a row. */
static const double bf16_error = 1e-2;

/* Returns the index of `name` in a list that ends with null. Returns `usual` for an empty name, and
 * -1 for an unknown one. */
static int find(const char *const *names, const char *name, int usual)
{
    for (int i = 0; names[i]; i++)
        if (strcmp(name, names[i]) == 0)
            return i;
    return *name ? -1 : usual;
}

bf_status bf_recipe_parse(const char *kernel, const char *arithmetic, bf_recipe *recipe)
{
    int numbers = find(bf_arithmetic_names, arithmetic, BF_NATIVE);
    int code = find(bf_accel_kernel_names, kernel, numbers == BF_NATIVE ? BF_STOCKHAM : BF_MM_DFT);
    if (code < 0)
        return bf_fail(BF_INVALID,
                       "no accelerator kernel is named '%s'; use stockham, mm-dft or mv-fft",
                       kernel);
    if (numbers < 0)
        return bf_fail(BF_INVALID, "no arithmetic is named '%s'; use native, bf16 or int8",
                       arithmetic);
    if (code == BF_STOCKHAM && numbers != BF_NATIVE)
        return bf_fail(BF_UNSUPPORTED,
                       "%s is for matrix products; use mm-dft or mv-fft, the accelerator kernels "
                       "that compute DFTs that way",
                       arithmetic);
    *recipe = (bf_recipe){(bf_accel_kernel)code, (bf_arithmetic)numbers, 0, 0};
    return BF_OK;
}

int64_t bf_product_order(bf_accel_kernel kernel, int64_t length)
{
    while (kernel >= BF_MV_FFT && length > MV_ORDER && length % 2 == 0)
        length /= 2;
    return kernel != BF_STOCKHAM && length <= BF_LARGEST_ORDER ? length : 0;
}

/* Estimates the relative error of int8 products with n slices. The partial products that are left
 * out have random digits worth 256^-n of a row's largest element, which is at most sqrt(order)
 * times the row's RMS. */
static double slicing_error(int slices, int64_t depth)
{
    return 4 * sqrt((double)(slices * depth)) * ldexp(1, -8 * slices);
}

/* Rounds an error up to two significant digits, so that a user who gives the printed figure as the
 * tolerance is not refused again. */
static double rounded_up(double error)
{
    double unit = pow(10, floor(log10(error)) - 1);
    return ceil(error / unit - 1e-9) * unit;
}

bf_status bf_recipe_meet(bf_recipe *recipe, bf_precision precision, int64_t depth, int64_t points,
                         double tolerance)
{
    double epsilon = bf_epsilon(precision), rounding = 4 * epsilon;
    double wanted = tolerance > 0 ? tolerance : bf_rounding_error(precision, points);
    int most = precision == BF_DOUBLE ? 8 : 4;
    recipe->error = fmax(rounding, epsilon * sqrt((double)depth) / 4);
    if (recipe->arithmetic == BF_BF16)
        recipe->error = bf16_error;
    while (recipe->arithmetic == BF_INT8 && recipe->slices < most &&
           (!recipe->slices || recipe->error > wanted))
        recipe->error = rounding + slicing_error(++recipe->slices, depth);
    if (recipe->error <= wanted || recipe->kernel == BF_STOCKHAM ||
        (recipe->arithmetic == BF_NATIVE && tolerance == 0))
        return BF_OK;
    return bf_fail(BF_UNSUPPORTED,
                   "%s arithmetic cannot meet a tolerance of %.2g here; it can meet %.2g, so give "
                   "that tolerance, or another arithmetic",
                   bf_arithmetic_names[recipe->arithmetic], wanted, rounded_up(recipe->error));
}
