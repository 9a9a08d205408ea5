/* Memory for the large arrays that a table in random order visits at random. */
#ifndef FF_IO_IMPORT_PAGES_H
#define FF_IO_IMPORT_PAGES_H

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

/* As calloc, but asks for huge pages, which spare each visit a walk of the page tables. */
static inline void *ff_calloc_huge(size_t n, size_t size) {
    const size_t page_bytes = 2 << 20;
    char *memory = calloc(n > 0 ? n : 1, size);
    size_t skipped = -(uintptr_t)memory % page_bytes;
    if (memory && n * size >= skipped + page_bytes)
        madvise(memory + skipped, (n * size - skipped) / page_bytes * page_bytes, MADV_HUGEPAGE);
    return memory;
}

#endif
