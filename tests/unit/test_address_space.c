#include "unit.h"

#include "invariants.h"
#include "seeded.h"

#include "gpumemtop/base/size.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define PAGE (4 * KIB)
#define ARENA (64 * MIB)

static void expect_part(const char *text, PartKind kind, uint64_t virt_bytes, uint64_t rss_bytes)
{
    Explanation *explanation = explanation_in(text);
    assert_int_equal(explanation->parts[kind].virt_bytes, virt_bytes);
    assert_int_equal(explanation->parts[kind].rss_bytes, rss_bytes);
    explanation_free(explanation);
    check_mappings(text, strlen(text));
}

static void an_early_drivers_one_range_is_uva(void **state)
{
    (void)state;
    expect_part("200000000-900000000 ---p 00000000 00:00 0\nSize:           29360128 kB\n"
                "Rss:                   0 kB\n" CUDA_LINES,
                PART_UVA, 28 * GIB, 0);
    expect_part("200000000-d00000000 ---p 00000000 00:00 0\nRss: 0 kB\n" CUDA_LINES, PART_UVA, 44 * GIB, 0);
}

static void pinned_memory_is_ram_and_not_a_reservation(void **state)
{
    (void)state;
    const char *text = "7e0000000000-7e0100000000 rw-s 00000000 00:01 9 /dev/zero (deleted)\n"
                       "Rss: 4194304 kB\n" CUDA_LINES;
    expect_part(text, PART_PINNED, 4 * GIB, 4 * GIB);
    assert_int_equal(pinned_in(text), 4 * GIB);
    assert_int_equal(uva_in(text), 0);
}

static void uva_needs_the_library_and_a_device_that_we_know(void **state)
{
    (void)state;
    static const struct {
        const char *library, *device;
        bool known;
        uint64_t bytes;
    } CASES[] = {
        {"/lib/libcuda.so.1", "/dev/nvidiactl", true, 4 * GIB},
        {"/lib/libcuda.so.1 (deleted)", "/dev/nvidia3", true, 4 * GIB},
        {"/lib/libcuda.so.1", "/dev/dri/card0", true, 0},
        {"/lib/libcudart.so.13", "/dev/nvidiactl", true, 0},
        {"/libcuda.so.d/other", "/dev/nvidiactl", true, 0},
        {"/lib/libcuda.so.1", "/home/dev/nvidia0", true, 0},
        {"/lib/libcuda.so.1", "/dev/dxg", false, 0},
        {"/usr/lib/wsl/lib/libcuda.so.1", "/tmp/x", false, 0},
        {"/lib/libcuda.so.1", "/dev/nvgpu/igpu0/ctrl", false, 0},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char text[256];
        snprintf(text, sizeof text,
                 "1000-2000 r-xp 0 08:01 1 %s\n2000-3000 r--s 0 00:05 2 %s\n"
                 "200000000-300000000 ---p 0 00:00 0\n",
                 CASES[i].library, CASES[i].device);
        Footprint footprint = footprint_in(text, true);
        assert_int_equal(footprint_uva(&footprint).known, CASES[i].known);
        assert_int_equal(footprint_uva(&footprint).bytes, CASES[i].bytes);
        assert_int_equal(footprint_pinned(&footprint).known, CASES[i].known);
        footprint_free(&footprint);
    }
}

static void each_kind_of_name_has_its_part(void **state)
{
    (void)state;
    static const struct {
        const char *permissions, *name;
        PartKind part;
    } CASES[] = {
        {"r-xp", "/opt/train", PART_PROGRAM},
        {"r--p", "/data/a.sorted", PART_FILES},
        {"r--p", "/a.so/weights", PART_FILES},
        {"r-xp", "/lib/a.solver.so.2", PART_LIBRARIES},
        {"r-xp", "/lib/a.so (deleted)", PART_LIBRARIES},
        {"r-xp", "[vdso]", PART_LIBRARIES},
        {"rw-p", "[heap]", PART_HEAP},
        {"rw-p", "/dev/zero", PART_HEAP},
        {"rw-p", "[stack]", PART_STACKS},
        {"---p", "[anon:jvm heap]", PART_RESERVED},
        {"rw-s", "[anon_shmem:x]", PART_SHARED_MEMORY},
        {"rw-s", "/dev/shm/torch_1", PART_SHARED_MEMORY},
        {"rw-s", "/memfd:x (deleted)", PART_SHARED_MEMORY},
        {"rw-s", "/SYSV00000000 (deleted)", PART_SHARED_MEMORY},
        {"rw-s", "/dev/nvidiactl", PART_PINNED},
        {"rw-s", "/dev/nvidia-uvm", PART_MANAGED},
        {"rw-s", "/dev/infiniband/uverbs0", PART_DEVICE},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char text[512];
        snprintf(text, sizeof text, "40000000-80000000 %s 0 00:00 0 %s\n" CUDA_LINES, CASES[i].permissions,
                 CASES[i].name);
        Explanation *explanation = explanation_in(text);
        if (explanation->parts[CASES[i].part].virt_bytes < GIB)
            fail_msg("%s is not among %s", CASES[i].name, PARTS[CASES[i].part].key);
        explanation_free(explanation);
    }
}

static void a_files_mappings_make_one_item_with_a_clean_name(void **state)
{
    (void)state;
    Explanation *explanation = explanation_in("1000-2000 r--p 0 08:01 1 /\033a\n2000-4000 r--p 0 08:01 2 /b\n"
                                              "4000-6000 rw-p 0 08:01 1 /\033a\n");
    const Part *files = &explanation->parts[PART_FILES];
    assert_int_equal(files->items.count, 2);
    assert_string_equal(files->items.items->name, "/\uFFFDa");
    assert_int_equal(files->items.items->mapping_count, 2);
    assert_int_equal(files->items.items->virt_bytes, 3 * PAGE);
    explanation_free(explanation);
}

// A made-up address space. Each stretch is labelled by the code that makes it.
typedef struct {
    Random random;
    bool cuda;
    uint64_t at;
    ARRAY(Mapping) mappings;
    uint64_t virt_bytes[PART_COUNT], rss_bytes[PART_COUNT];
    uint64_t noreserve_bytes; // what maps alone must take for UVA
} Layout;

static uint64_t any_size(Layout *layout, uint64_t grain, uint64_t most)
{
    return grain * (1 + random_below(&layout->random, most / grain));
}

// Like the kernel, it merges anonymous neighbours with the same flags.
static void map(Layout *layout, PartKind part, uint64_t bytes, const char *permissions, const char *name,
                bool noreserve)
{
    Mapping *last = layout->mappings.count ? &layout->mappings.items[layout->mappings.count - 1] : NULL;
    if (!last || last->end != layout->at || *name || *last->name || last->noreserve != noreserve ||
        strcmp(last->permissions, permissions) != 0) {
        last = ARRAY_PUSH(layout->mappings);
        *last = (Mapping){.start = layout->at, .name = name, .noreserve = noreserve};
        memcpy(last->permissions, permissions, sizeof last->permissions);
    }
    uint64_t rss_bytes = *permissions == 'r' ? any_size(layout, PAGE, bytes) : 0;
    last->rss_bytes += rss_bytes;
    last->end = layout->at += bytes;
    layout->virt_bytes[part] += bytes;
    layout->rss_bytes[part] += rss_bytes;
}

static void map_arena(Layout *layout)
{
    bool noreserve = random_below(&layout->random, 2);
    uint64_t used = any_size(layout, PAGE, ARENA - PAGE);
    layout->at = roundup(layout->at, ARENA);
    map(layout, PART_ARENAS, used, "rw-p", "", noreserve);
    map(layout, PART_ARENAS, ARENA - used, "---p", "", noreserve);
}

// Gaps are left only where neighbours could not be told apart by any rule.
static void map_something(Layout *layout)
{
    uint64_t large = any_size(layout, 2 * MIB, random_below(&layout->random, 2) ? 8 * MIB : 100 * GIB);
    switch (random_below(&layout->random, 8)) {
    case 0:
        map_arena(layout);
        break;
    case 1:
        map(layout, layout->cuda ? PART_UVA : PART_RESERVED, large, "---p", "", false);
        break;
    case 2:
        map(layout, PART_RESERVED, large, "---p", "", true);
        layout->noreserve_bytes += layout->cuda ? large : 0;
        break;
    case 3:
        layout->at += PAGE;
        map(layout, PART_STACKS, random_below(&layout->random, 2) ? PAGE : 64 * KIB, "---p", "", false);
        map(layout, PART_STACKS, 8 * MIB, "rw-p", "", false);
        layout->at += PAGE;
        break;
    case 4:
        map(layout, PART_HEAP, any_size(layout, PAGE, large), "rw-p", "", false);
        layout->at += PAGE;
        break;
    case 5:
        map(layout, layout->cuda ? PART_PINNED : PART_SHARED_MEMORY, large, "rw-s", "/dev/zero (deleted)",
            false);
        break;
    case 6:
        map(layout, PART_LIBRARIES, large, "---p", "/lib/libtorch.so", false);
        break;
    default:
        layout->at += PAGE;
        map(layout, PART_RESERVED, any_size(layout, PAGE, 2 * MIB - PAGE), "---p", "", false);
        layout->at += PAGE;
    }
}

static Buffer layout_text(const Layout *layout, bool smaps)
{
    Buffer text = {0};
    FOR_EACH (each, layout->mappings) {
        buffer_printf(&text, "%" PRIx64 "-%" PRIx64 " %s 00000000 00:00 0   %s\n", each->start, each->end,
                      each->permissions, each->name);
        if (smaps)
            buffer_printf(&text, "Rss: %" PRIu64 " kB\nVmFlags: mr mw%s \n", each->rss_bytes / KIB,
                          each->noreserve ? " nr" : "");
    }
    return text;
}

static void random_layouts_are_split_exactly(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        Layout layout = {.random = {seed}, .cuda = seed % 4, .at = 8 * GIB};
        for (uint64_t left = random_below(&layout.random, 60); left > 0; left--)
            map_something(&layout);
        map(&layout, PART_LIBRARIES, MIB, "r-xp", "/lib/libcuda.so.1", false);
        map(&layout, PART_DEVICE, MIB, "rw-s", layout.cuda ? "/dev/nvidia0" : "/dev/kfd", false);
        Buffer smaps = layout_text(&layout, true);
        Buffer maps = layout_text(&layout, false);
        check_mappings(smaps.bytes, smaps.length);
        Explanation *explanation = explanation_in(smaps.bytes);
        for (size_t kind = 0; kind < PART_COUNT; kind++)
            if (explanation->parts[kind].virt_bytes != layout.virt_bytes[kind] ||
                explanation->parts[kind].rss_bytes != layout.rss_bytes[kind])
                fail_msg("seed %" PRIu64 ": %s is wrong for\n%s", seed, PARTS[kind].key, maps.bytes);
        assert_int_equal(uva_in(maps.bytes), layout.virt_bytes[PART_UVA] + layout.noreserve_bytes);
        explanation_free(explanation);
        buffer_free(&smaps);
        buffer_free(&maps);
        ARRAY_FREE(layout.mappings);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_early_drivers_one_range_is_uva),
        cmocka_unit_test(pinned_memory_is_ram_and_not_a_reservation),
        cmocka_unit_test(uva_needs_the_library_and_a_device_that_we_know),
        cmocka_unit_test(each_kind_of_name_has_its_part),
        cmocka_unit_test(a_files_mappings_make_one_item_with_a_clean_name),
        cmocka_unit_test(random_layouts_are_split_exactly),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
