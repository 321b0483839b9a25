#include "unit.h"

#include "gpumemtop/gpu/nvidia/nvml_library.h"

static void drivers_before_the_translation_give_host_pids(void **state)
{
    (void)state;
    static const char *const VERSIONS[] = {"367.48",    "470.256.02", "525.147.05", "530.41.03", "535.43.02",
                                           "535.43.23", "535.54.03",  "535.98",     "535.104.12"};
    for (size_t i = 0; i < COUNT_OF(VERSIONS); i++)
        if (!nvml_gives_host_pids(VERSIONS[i]))
            fail_msg("%s gives host PIDs", VERSIONS[i]);
}

static void later_and_unknown_drivers_do_not(void **state)
{
    (void)state;
    static const char *const VERSIONS[] = {"535.43.24", "535.113.01", "535.183.01", "545.23.06", "580.178.04",
                                           "1000.1",    "",           "unknown",    "."};
    for (size_t i = 0; i < COUNT_OF(VERSIONS); i++)
        if (nvml_gives_host_pids(VERSIONS[i]))
            fail_msg("%s gives the caller's PIDs", VERSIONS[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drivers_before_the_translation_give_host_pids),
        cmocka_unit_test(later_and_unknown_drivers_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
