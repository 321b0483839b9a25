// The two quick checks that tell whether a process needs a closer look: its open files, and its CPU clock.
#include "gpumemtop/host/process_entry.h"

#include "gpumemtop/base/clock.h"

// cuInit adds gigabytes to VIRT, so a smaller change than this is no reason to scan the descriptors again.
#define NOTABLE_VIRT_CHANGE (16 * MIB)
#define SMALLEST_VIRT_WITH_CUDA (4 * GIB)

static bool descriptor_scan_is_due(const ProcessEntry *entry)
{
    if (!entry->descriptors_scanned)
        return true;
    return size_distance(entry->virt.bytes, entry->virt_at_descriptor_scan) >= NOTABLE_VIRT_CHANGE;
}

static bool needs_maps(const ProcessEntry *entry, bool is_first_scan)
{
    if (entry->access_denied)
        return false;
    if (!entry->descriptor_signs.inspected || entry->descriptor_signs.has_device)
        return true;
    // A fork that has closed its descriptors can still hold GPU memory through its mappings.
    return is_first_scan && entry->virt.bytes >= SMALLEST_VIRT_WITH_CUDA;
}

void process_entry_scan_descriptors(ProcessEntry *entry)
{
    if (!descriptor_scan_is_due(entry))
        return;
    entry->descriptor_signs = (GpuSigns){0};
    int error = 0;
    if (proc_has_memory(&entry->stat))
        error = proc_scan_descriptors(entry->stat.id, &entry->descriptor_signs);
    entry->descriptor_signs.inspected = error == 0;
    entry->access_denied = proc_error_is_denial(error);
    entry->maps_wanted = needs_maps(entry, !entry->descriptors_scanned);
    entry->descriptors_scanned = true;
    entry->virt_at_descriptor_scan = entry->virt.bytes;
}

double process_entry_read_cpu_clock(const ProcessEntry *entry)
{
    return entry->has_cpu_clock ? clock_seconds(entry->cpu_clock) : 0;
}

void process_entry_set_cpu_seconds(ProcessEntry *entry, double seconds)
{
    if (seconds != entry->cpu_seconds)
        entry->has_run = true;
    entry->cpu_seconds = seconds;
}
