/* The program stays in the C locale, and this takes the place of glibc's localeconv(). That one
 * rewrites a single static struct at every call, and Jansson 2.14 calls it for every real number.
 * Threads that parse at the same time then race for that memory, and each runs a sixth slower. */
#include <locale.h>

struct lconv *localeconv(void)
{
    static struct lconv conventions = {.decimal_point = ".",
                                       .thousands_sep = "",
                                       .grouping = "",
                                       .int_curr_symbol = "",
                                       .currency_symbol = "",
                                       .mon_decimal_point = "",
                                       .mon_thousands_sep = "",
                                       .mon_grouping = "",
                                       .positive_sign = "",
                                       .negative_sign = ""};
    return &conventions;
}
