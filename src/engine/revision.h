/* Which arithmetic gave a file's rows. */
#ifndef FF_ENGINE_REVISION_H
#define FF_ENGINE_REVISION_H

/* Raise this whenever any row's bits change for the same inputs and settings, or a column or a
 * setting is added. A fits file stores it, and has 0 if it is older than that. Rows of two
 * revisions share no file and no catalogue, but for the sampled fit's, which never change. */
enum { FF_REVISION = 5 };

#endif
