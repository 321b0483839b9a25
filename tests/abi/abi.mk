# Checks our declarations of NVML, CUDA and CUPTI against the CUDA Toolkit's headers.
# Without a toolkit: make check-abi CUDA_INCLUDE="$(tests/abi/install-headers.sh DIR)"
CUDA_INCLUDE ?= /usr/local/cuda/include

.PHONY: check-abi

check-abi:
	@tests/abi/check.sh '$(CUDA_INCLUDE)' $(CC) -std=c11 $(WARNINGS)
