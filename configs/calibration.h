/* The numbers that decide a row, besides the learnt models of learnt/. Each says where it is from:
 * "by design" is a definition that docs/refinement.md states; a script of bench/ refits or checks
 * the others. A change here changes results. */
#ifndef FF_CONFIGS_CALIBRATION_H
#define FF_CONFIGS_CALIBRATION_H

#include "configs/calibration/decision.h"
#include "configs/calibration/measurements.h"
#include "configs/calibration/noise.h"
#include "configs/calibration/periods.h"
#include "configs/calibration/rivals.h"
#include "configs/calibration/sampling.h"
#include "configs/calibration/search.h"
#include "configs/calibration/shapes.h"

#endif
