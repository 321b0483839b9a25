// The Makefile builds the library first, and names it in TRACER_PATH.
#include "gpumemtop/host/tracer_image.h"

__asm__(".pushsection .rodata\n"
        ".globl TRACER_IMAGE, TRACER_IMAGE_END\n"
        "TRACER_IMAGE:\n"
        ".incbin \"" TRACER_PATH "\"\n"
        "TRACER_IMAGE_END:\n"
        ".popsection\n");
