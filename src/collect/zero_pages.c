#include "gpumemtop/collect/zero_pages.h"

#include "gpumemtop/base/text.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

static void give_back_within(char *start, const char *end, size_t page_bytes)
{
    // Should a thread of the library write here meanwhile, a crash of this helper is noticed; a lost write is
    // not.
    size_t length = (size_t)(end - start);
    if (mprotect(start, length, PROT_READ) != 0)
        return;
    char *run = start;
    for (char *page = start; page <= end; page += page_bytes) {
        if (page < end && page[0] == 0 && memcmp(page, page + 1, page_bytes - 1) == 0)
            continue;
        if (page > run)
            madvise(run, (size_t)(page - run), MADV_DONTNEED);
        run = page + page_bytes;
    }
    mprotect(start, length, PROT_READ | PROT_WRITE);
}

static int visit(struct dl_phdr_info *object, size_t size, void *library)
{
    (void)size;
    size_t page_bytes = (size_t)getpagesize();
    if (!text_starts_with(basename(object->dlpi_name), library))
        return 0;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++) {
        // Only whole pages past what the file backs: the others would come back as the file has them.
        uintptr_t base = object->dlpi_addr + segment->p_vaddr;
        uintptr_t start = howmany(base + segment->p_filesz, page_bytes) * page_bytes;
        uintptr_t end = (base + segment->p_memsz) / page_bytes * page_bytes;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W) || start >= end)
            continue;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
        give_back_within((char *)start, (char *)end, page_bytes);
    }
    return 1;
}

void zero_pages_give_back(const char *library)
{
    dl_iterate_phdr(visit, (void *)library);
}
