#include "io/text.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The bytes of the first letter, or 0 if it is malformed, a control, or not allowed in XML. */
static int letter_bytes(const uint8_t *text) {
    static const uint32_t lowest[] = {0, 0x20, 0xa0, 0x800, 0x10000};
    int n = text[0] < 0x7f ? 1 : text[0] < 0xc0 ? 0 : text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    uint32_t code = n > 1 ? text[0] & (0xff >> n) : text[0];
    for (int i = 1; i < n; i++) {
        if ((text[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool reserved = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
    return code >= lowest[n] && code <= 0x10ffff && !reserved ? n : 0;
}

int ff_printable(const char *text, int max_letters, char *printable, size_t size) {
    enum { MAX_LETTER_BYTES = 4 };
    char *end = printable;
    int n_letters = 0;
    for (*end = '\0'; *text; n_letters++) {
        int n = letter_bytes((const uint8_t *)text), step = n ? n : 1;
        bool is_last =
            n_letters + 1 >= max_letters || end + 2 * MAX_LETTER_BYTES >= printable + size;
        if (is_last && text[step]) {
            stpcpy(end, "…");
            return n_letters + 1;
        }
        end = n ? mempcpy(end, text, (size_t)n) : stpcpy(end, "\uFFFD");
        *end = '\0';
        text += step;
    }
    return n_letters;
}
