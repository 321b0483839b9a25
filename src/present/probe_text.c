// Puts the result of `probe` into words, with a paragraph for each GPU.
#include "gpumemtop/present/probe_text.h"

#include "gpumemtop/base/text.h"

static void start_item(Page *page, const char *label)
{
    page_line(page);
    page_printf(page, STYLE_PLAIN, "  %-13s ", label);
}

static void draw_free_of_total(Page *page, Figure free, Figure total)
{
    page_printf(page, STYLE_PLAIN, "%s free of %s", page_size(page, free).text, page_size(page, total).text);
}

static void draw_gpu(Page *page, const ProbedGpu *gpu)
{
    page_line(page);
    if (gpu->index == NO_ID)
        page_printf(page, STYLE_PLAIN, "CUDA device %d", gpu->ordinal);
    else
        page_printf(page, STYLE_PLAIN, "GPU %d (CUDA device %d)", gpu->index, gpu->ordinal);
    page_printf(page, STYLE_PLAIN, "  %s  %s", text_or(gpu->name, "?"), text_or(gpu->uuid, "?"));

    start_item(page, "cuMemGetInfo");
    draw_free_of_total(page, gpu->cuda_free, gpu->cuda_total);

    start_item(page, "NVML");
    draw_free_of_total(page, gpu->nvml_free, gpu->nvml_total);
    if (gpu->nvml_reserved.bytes > 0)
        page_printf(page, STYLE_PLAIN, "; this total includes %s that the driver keeps",
                    page_size(page, gpu->nvml_reserved).text);

    start_item(page, "context");
    page_printf(page, STYLE_PLAIN, "%s in each process", page_size(page, gpu->context).text);
    if (!gpu->error)
        page_put(page, STYLE_PLAIN, "; the figures above count the probe's own context as used");

    start_item(page, "granularity");
    page_printf(page, STYLE_PLAIN, "%s; each allocation is rounded up to a multiple of this",
                page_size(page, gpu->granularity).text);
}

void probe_draw(Page *page, const Probe *probe)
{
    if (probe->gpus.count == 0)
        return;
    FOR_EACH (gpu, probe->gpus)
        draw_gpu(page, gpu);
    page_line(page);
    page_printf(page, STYLE_PLAIN, "cuInit reserves %s of address space (UVA), which uses no RAM.",
                page_size(page, probe->uva).text);
}
