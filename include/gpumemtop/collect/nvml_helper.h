// The helper process that answers each request with a GpuReport. It alone loads NVML.
#pragma once

#define NVML_HELPER_ROLE "gpumemtop-nvml"

int nvml_helper_main(void);
