// Who owns a stack, and which of its frames is the user's own code.
#include "assertions.h"

#include "gpumemtop/host/addr2line.h"
#include "gpumemtop/present/split_words.h"

#define PACKAGES "/opt/env/lib/python3.12/site-packages/"

static Arena arena;

static int free_arena(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

// The frames that every stack starts with, and then these.
static Frames stack_of(const char *first, const char *second)
{
    const char *paths[] = {"/proc/9/fd/987",
                           "/opt/cuda/libcupti.so.13",
                           "/usr/lib64/libcuda.so.580.178.04",
                           "/opt/cuda/libcudart.so.13",
                           first,
                           second};
    Frames frames = {0};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        *SPAN_PUSH(&arena, frames) = (Frame){.module_path = paths[i]};
    return frames;
}

static void the_owner_is_the_first_library_that_is_no_go_between(void **state)
{
    (void)state;
    static const char *const CASES[][3] = {
        {PACKAGES "torch/lib/libc10_cuda.so", PACKAGES "torch/lib/libtorch_cuda.so", "PyTorch's cache"},
        {PACKAGES "nvidia/cu13/lib/libcublasLt.so.13", PACKAGES "torch/lib/libtorch_cuda.so", "cuBLAS"},
        {"/usr/lib/libnccl.so.2", NULL, "NCCL"},
        {"/usr/lib/libcudnn_graph.so.9", NULL, "cuDNN"},
        {PACKAGES "jax_plugins/xla_cuda13/xla_cuda_plugin.so", NULL, "XLA"},
        {PACKAGES "cupy_backends/cuda/api/runtime.cpython-312.so", NULL, "CuPy"},
        {PACKAGES "vllm/_C.abi3.so", NULL, "vllm"},
        {PACKAGES "cuda/bindings/driver.so", "/usr/bin/python3.12", "your program"},
        {"/usr/lib/libffi.so.8", "/opt/env/lib/libpython3.11.so.1.0", "your program"},
        {"/home/me/build/libsolver.so", NULL, "libsolver.so"},
        {NULL, NULL, "unknown"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_text(call_site_of(&arena, stack_of(CASES[i][0], CASES[i][1])).owner, CASES[i][2]);
}

static void a_program_is_the_users_whatever_its_folder_is_called(void **state)
{
    (void)state;
    Frames frames = stack_of("/home/me/libtorch-demo/proc/main", NULL);
    frames.items[4].is_program = true;
    assert_text(call_site_of(&arena, frames).owner, "your program");
}

static void only_the_users_code_and_an_unknown_owner_are_looked_up(void **state)
{
    (void)state;
    Frames known = stack_of(PACKAGES "torch/lib/libc10_cuda.so", "/home/me/extension.so");
    assert_false(call_site_needs_places(known, 2));
    assert_false(call_site_needs_places(known, 4));
    assert_true(call_site_needs_places(known, 5));
    Frames unknown = stack_of(PACKAGES "mine/core.so", PACKAGES "numpy/core.so");
    assert_true(call_site_needs_places(unknown, 4));
    assert_false(call_site_needs_places(unknown, 5));
}

// `output` is addr2line's, for the frames of a program.
static const char *site_in_words(const char *output, bool has_symbols)
{
    Lookup lookups[6] = {{0}};
    addr2line_parse((char *)arena_string(&arena, output), has_symbols, lookups, COUNT_OF(lookups), &arena);
    Frames frames = {0};
    for (size_t i = 0; i < COUNT_OF(lookups); i++)
        *SPAN_PUSH(&arena, frames) = (Frame){"/home/me/a.out", true, lookups[i].places};
    CallSite site = call_site_of(&arena, frames);
    Buffer text = {0};
    split_words_site(&site, true, &text);
    const char *words = arena_string(&arena, buffer_text(&text));
    buffer_free(&text);
    return words;
}

#define STATIC_RUNTIME "0x1\nlibcudart_static_5382377d\n??:?\n0x2\ncudaMalloc\n??:?\n"

static void the_runtime_and_the_toolkits_templates_are_skipped(void **state)
{
    (void)state;
    assert_text(site_in_words(STATIC_RUNTIME
                              "0x3\ncudaError cudaMalloc<float>(float**, unsigned long)\n"
                              "/opt/cuda/targets/x86_64-linux/include/cuda_runtime.h:659\n"
                              "grow(Grid&, int (*)(int)) const\n/src/grid.cu:14 (discriminator 2)\n"
                              "0x4\nmain\n/src/main.cu:30\n0x5\n_start\n??:?\n",
                              true),
                "grid.cu:14 in grow, from main.cu:30");
}

static void nvccs_temporary_file_is_not_named(void **state)
{
    (void)state;
    assert_text(site_in_words(STATIC_RUNTIME
                              "0x3\nBuffer::get()\n/tmp/tmpxft_0004-6_a.cudafe1.cpp:6\n0x4\nmain\n/a.cu:9\n",
                              true),
                "line 6 in Buffer::get, from a.cu:9");
}

static void without_debug_information_the_functions_are_named(void **state)
{
    (void)state;
    assert_text(site_in_words(
                    STATIC_RUNTIME "0x3\ngrow(int)\ngrid.cpp:?\n0x4\nmain\n??:?\n0x5\n_start\n??:?\n", true),
                "grow(), from main()");
}

static void a_stripped_files_nearest_symbol_is_not_taken_for_the_function(void **state)
{
    (void)state;
    assert_text(site_in_words("0x3\nexported\n??:?\n0x4\n??\n??:0\n", false), "");
}

static void output_that_is_cut_or_too_long_does_no_harm(void **state)
{
    (void)state;
    assert_text(
        site_in_words("f\n/a.c:1\n0x1\nmain\n/b\033.c:2\n0x\n0x\n0x\n0x\n0x\n0x\ng\n/c.c:3\nh\n", true),
        "b\xef\xbf\xbd.c:2 in main");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_owner_is_the_first_library_that_is_no_go_between),
        cmocka_unit_test(a_program_is_the_users_whatever_its_folder_is_called),
        cmocka_unit_test(only_the_users_code_and_an_unknown_owner_are_looked_up),
        cmocka_unit_test(the_runtime_and_the_toolkits_templates_are_skipped),
        cmocka_unit_test(nvccs_temporary_file_is_not_named),
        cmocka_unit_test(without_debug_information_the_functions_are_named),
        cmocka_unit_test(a_stripped_files_nearest_symbol_is_not_taken_for_the_function),
        cmocka_unit_test(output_that_is_cut_or_too_long_does_no_harm),
    };
    return cmocka_run_group_tests(tests, set_up_text, free_arena);
}
