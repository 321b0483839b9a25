#include "fuzzer.h"

FUZZ_WITH(check_board)
