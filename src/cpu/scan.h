/* The period search's scan on the CPU. */
#ifndef FF_CPU_SCAN_H
#define FF_CPU_SCAN_H

#include "core/scan.h"

ff_scan_cell ff_cpu_scan_cell(const ff_scan_request *request, int64_t cell);

#endif
