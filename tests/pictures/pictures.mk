# `make pictures PICTURES_ARGS=--help` lists what it can draw. It needs python3-pil and fonts-dejavu-core.
PICTURES_ARGS ?= server

.PHONY: pictures

pictures: $(if $(PROGRAM_UNDER_TEST),,$(PROGRAM)) $(TEST_PROGRAMS)
	$(GPU_PYTHON) -m pictures $(PICTURES_ARGS)
