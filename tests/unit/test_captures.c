// Real CUDA processes, against a log of which library made each of their mappings.
#include "unit.h"

#include "invariants.h"

#include "gpumemtop/base/size.h"
#include "gpumemtop/base/text.h"

#include <glob.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

enum { CAPTURED_PROCESSES = 26, WITH_TRUTH = 25 };

typedef struct {
    char capture[64], pid[16];
    Buffer maps, smaps, status;
    bool has_truth, has_look_alikes;
    uint64_t uva_bytes, pinned_bytes;
} Captured;

static Captured captured[CAPTURED_PROCESSES];

static void load(Captured *process, const char *root, const char *folder)
{
    assert_int_equal(sscanf(folder + strlen(root), "/%63[^/]/proc/%15s", process->capture, process->pid), 2);
    process->maps = file_text("%s/maps", folder);
    process->smaps = file_text("%s/smaps", folder);
    process->status = file_text("%s/status", folder);
    process->has_look_alikes = *process->capture == '1';
    Buffer text = file_text("%s/%s/truth.json", root, process->capture);
    json_t *truths = json_loads(text.bytes, 0, NULL);
    const json_t *truth = json_object_get(truths, process->pid);
    process->has_truth = truth != NULL;
    process->uva_bytes = (uint64_t)json_integer_value(json_object_get(truth, "uva_bytes"));
    process->pinned_bytes = (uint64_t)json_integer_value(json_object_get(truth, "pinned_bytes"));
    json_decref(truths);
    buffer_free(&text);
}

static int load_all(void **state)
{
    const char *root = text_or(getenv("GPUMEMTOP_CAPTURES"), "$GPUMEMTOP_CAPTURES");
    Buffer pattern = {0};
    buffer_printf(&pattern, "%s/*/proc/[0-9]*", root);
    glob_t folders;
    if (glob(pattern.bytes, 0, NULL, &folders) != 0 || folders.gl_pathc != CAPTURED_PROCESSES)
        fail_msg("expected %d folders at %s", CAPTURED_PROCESSES, pattern.bytes);
    size_t with_truth = 0;
    for (size_t i = 0; i < CAPTURED_PROCESSES; i++) {
        load(&captured[i], root, folders.gl_pathv[i]);
        with_truth += captured[i].has_truth;
    }
    assert_int_equal(with_truth, WITH_TRUTH);
    globfree(&folders);
    buffer_free(&pattern);
    return set_up_text(state);
}

// Returns the error in percent.
static double expect_near(const Captured *process, uint64_t bytes, uint64_t truth, double percent)
{
    if (!process->has_truth || bytes == truth)
        return 0;
    double error = 100 * fabs((double)bytes - (double)truth) / (double)truth;
    if (!(error <= percent))
        fail_msg("%s, PID %s: %ju bytes, not %ju", process->capture, process->pid, (uintmax_t)bytes,
                 (uintmax_t)truth);
    return error;
}

// One look-alike of 10 GiB is reserved just as CUDA does it, so the rule counts it.
static void uva_from_smaps_is_within_half_a_percent(void **state)
{
    (void)state;
    double worst = 0;
    for (const Captured *each = captured; each < captured + CAPTURED_PROCESSES; each++) {
        uint64_t expected = each->uva_bytes + (each->has_look_alikes ? 10 * GIB : 0);
        worst = fmax(worst, expect_near(each, uva_in(each->smaps.bytes), expected, 0.5));
    }
    print_message("the worst error is %.3f%%\n", worst);
}

static void maps_alone_also_counts_the_noreserve_look_alike(void **state)
{
    (void)state;
    for (const Captured *each = captured; each < captured + CAPTURED_PROCESSES; each++) {
        uint64_t expected = each->uva_bytes + (each->has_look_alikes ? (10 + 64) * GIB : 0);
        expect_near(each, uva_in(each->maps.bytes), expected, 0.5);
    }
}

static void maps_that_learnt_from_smaps_gives_the_same_figure(void **state)
{
    (void)state;
    for (const Captured *each = captured; each < captured + CAPTURED_PROCESSES; each++) {
        Footprint known = footprint_in(each->smaps.bytes, true);
        Footprint later = footprint_in(each->maps.bytes, false);
        footprint_learn(&later, &known);
        assert_int_equal(footprint_uva(&later).bytes, footprint_uva(&known).bytes);
        assert_false(footprint_needs_smaps(&later));
        footprint_free(&known);
        footprint_free(&later);
    }
}

static void pinned_is_within_one_percent(void **state)
{
    (void)state;
    double worst = 0;
    for (const Captured *each = captured; each < captured + CAPTURED_PROCESSES; each++) {
        worst = fmax(worst, expect_near(each, pinned_in(each->smaps.bytes), each->pinned_bytes, 1));
        assert_int_equal(pinned_in(each->maps.bytes), pinned_in(each->smaps.bytes));
    }
    print_message("the worst error is %.3f%%\n", worst);
}

static uint64_t sum_of_lines(const Buffer *text, const char *key)
{
    uint64_t kibibytes = 0;
    for (const char *line = text->bytes; (line = strstr(line + 1, key));)
        kibibytes += strtoull(line + strlen(key), NULL, 10);
    return kibibytes * KIB;
}

static void the_parts_add_up_to_the_kernels_totals(void **state)
{
    (void)state;
    for (const Captured *each = captured; each < captured + CAPTURED_PROCESSES; each++) {
        check_mappings(each->smaps.bytes, each->smaps.length);
        Explanation *explanation = explanation_in(each->smaps.bytes);
        assert_int_equal(explanation->virt_bytes, sum_of_lines(&each->status, "\nVmSize:"));
        assert_int_equal(explanation->rss_bytes, sum_of_lines(&each->smaps, "\nRss:"));
        assert_int_equal(explanation->parts[PART_UVA].rss_bytes, 0);
        explanation_free(explanation);
    }
}

static void the_signs_tell_an_owner_from_its_forks(void **state)
{
    (void)state;
    for (const Captured *each = captured; each < captured + CAPTURED_PROCESSES; each++) {
        bool forked = strstr("741 854 855 856 857", each->pid);
        Footprint footprint = footprint_in(each->maps.bytes, false);
        if (each->has_truth) {
            assert_int_equal(footprint.signs.cuda, each->uva_bytes > 0);
            assert_int_equal(footprint.signs.context, each->pinned_bytes > 0);
        }
        if (footprint.signs.context)
            assert_int_equal(footprint.signs.managed_bytes == 0, forked);
        footprint_free(&footprint);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uva_from_smaps_is_within_half_a_percent),
        cmocka_unit_test(maps_alone_also_counts_the_noreserve_look_alike),
        cmocka_unit_test(maps_that_learnt_from_smaps_gives_the_same_figure),
        cmocka_unit_test(pinned_is_within_one_percent),
        cmocka_unit_test(the_parts_add_up_to_the_kernels_totals),
        cmocka_unit_test(the_signs_tell_an_owner_from_its_forks),
    };
    return cmocka_run_group_tests(tests, load_all, NULL);
}
