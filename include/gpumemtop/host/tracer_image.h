// The tracer's shared library, built into the program, so that the program stays a single file.
#pragma once

extern const char TRACER_IMAGE[], TRACER_IMAGE_END[];
