#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/output.h"
#include "gpumemtop/base/json.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/nvidia/probe.h"
#include "gpumemtop/host/explain_reader.h"
#include "gpumemtop/present/page.h"

static const double DEFAULT_TIMEOUT_SECONDS = 20;

static void draw_pair(Page *page, const char *label, Figure free, Figure total)
{
    page_line(page);
    page_printf(page, STYLE_PLAIN, "  %-13s %s free of %s", label, page_size(page, free).text,
                page_size(page, total).text);
}

static void draw_gpu(Page *page, const ProbedGpu *gpu)
{
    page_line(page);
    if (gpu->index == NO_ID)
        page_printf(page, STYLE_PLAIN, "CUDA device %d", gpu->ordinal);
    else
        page_printf(page, STYLE_PLAIN, "GPU %d (CUDA device %d)", gpu->index, gpu->ordinal);
    page_printf(page, STYLE_PLAIN, "  %s  %s", text_or(gpu->name, "?"), text_or(gpu->uuid, "?"));
    draw_pair(page, "cuMemGetInfo", gpu->cuda_free, gpu->cuda_total);
    draw_pair(page, "NVML", gpu->nvml_free, gpu->nvml_total);
    if (gpu->nvml_reserved.bytes)
        page_printf(page, STYLE_PLAIN, ", with the driver's %s", page_size(page, gpu->nvml_reserved).text);
    page_line(page);
    page_printf(page, STYLE_PLAIN, "  context       %s in each process%s", page_size(page, gpu->context).text,
                gpu->error ? "" : "; the free figures above count one as used");
    page_line(page);
    page_printf(page, STYLE_PLAIN, "  granularity   %s; allocations are rounded up to it",
                page_size(page, gpu->granularity).text);
}

static void write_text(const Options *options, const Probe *probe, Buffer *out)
{
    Page page = {
        .width = UNLIMITED_WIDTH, .ascii = options->settings.ascii, .units = options->settings.view.units};
    FOR_EACH (gpu, probe->gpus)
        draw_gpu(&page, gpu);
    if (probe->gpus.count) {
        page_line(&page);
        page_printf(&page, STYLE_PLAIN, "cuInit reserves %s of address space (UVA), which uses no RAM.",
                    page_size(&page, probe->uva).text);
    }
    page_to_text(&page, out);
    page_free(&page);
}

static json_t *gpu_as_json(const ProbedGpu *gpu)
{
    const JsonMember members[] = {
        {"index", json_of_id(gpu->index)},
        {"cuda_index", json_of_id(gpu->ordinal)},
        {"uuid", json_of_text(gpu->uuid)},
        {"name", json_of_text(gpu->name)},
        {"cuda_free_bytes", json_of_figure(gpu->cuda_free)},
        {"cuda_total_bytes", json_of_figure(gpu->cuda_total)},
        {"nvml_free_bytes", json_of_figure(gpu->nvml_free)},
        {"nvml_total_bytes", json_of_figure(gpu->nvml_total)},
        {"nvml_reserved_bytes", json_of_figure(gpu->nvml_reserved)},
        {"context_bytes", json_of_figure(gpu->context)},
        {"granularity_bytes", json_of_figure(gpu->granularity)},
        {"error", json_of_text(gpu->error)},
    };
    return json_of_members(members, COUNT_OF(members));
}

static void write_json(const Probe *probe, Buffer *out)
{
    json_t *gpus = json_array();
    FOR_EACH (gpu, probe->gpus)
        json_array_append_new(gpus, gpu_as_json(gpu));
    json_write_line(json_pack("{so so so}", "uva_bytes", json_of_figure(probe->uva), "gpus", gpus, "error",
                              json_of_text(probe->error)),
                    out);
}

int command_probe(const Options *options)
{
    Probe probe = probe_run(options->timeout_seconds > 0 ? options->timeout_seconds : DEFAULT_TIMEOUT_SECONDS,
                            explain_read_uva);
    bool failed = probe.error != NULL;
    bool has_figures = false;
    FOR_EACH (gpu, probe.gpus) {
        if (gpu->error)
            report("CUDA device %d: %s", gpu->ordinal, gpu->error);
        failed |= gpu->error != NULL;
        has_figures |= gpu->cuda_free.known || gpu->nvml_free.known;
    }
    if (probe.error)
        report("%s", probe.error);
    int status = !has_figures ? STATUS_NO_GPU : (failed ? STATUS_FAILURE : STATUS_OK);
    Buffer text = {0};
    if (options->format == FORMAT_JSON)
        write_json(&probe, &text);
    else
        write_text(options, &probe, &text);
    arena_free(&probe.arena);
    return output_result(options, &text, status);
}
