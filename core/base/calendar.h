/* The periods of the Earth and the Moon, in days. */
#ifndef FF_CORE_BASE_CALENDAR_H
#define FF_CORE_BASE_CALENDAR_H

#define FF_YEAR 365.25
#define FF_SIDEREAL_DAY 0.99726957
#define FF_LUNATION 29.530589

#endif
