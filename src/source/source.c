// The life of a source. It is freed by whoever lets go of it last: its owner, or one of its threads.
#include "gpumemtop/source/source.h"

#include "gpumemtop/base/thread.h"

#include <errno.h>
#include <unistd.h>

void source_init(Source *source, const SourceOps *ops, size_t mailbox_limit)
{
    *source = (Source){.ops = ops, .thread_wakeup = wakeup_new(), .references = 1};
    mailbox_init(&source->mailbox, mailbox_limit);
}

bool source_start_thread(Source *source, void *(*run)(void *), void *argument)
{
    source->references++;
    if (thread_start(run, argument))
        return true;
    source->references--;
    return false;
}

Source *source_start_or_release(Source *source, void *(*run)(void *))
{
    if (source_start_thread(source, run, source))
        return source;
    int error = errno;
    source_release(source);
    errno = error;
    return NULL;
}

void source_release(Source *source)
{
    bool was_last = atomic_fetch_sub(&source->references, 1) == 1;
    if (!was_last)
        return;
    mailbox_free(&source->mailbox);
    close(source->thread_wakeup);
    source->ops->destroy(source);
}

void source_close(Source *source)
{
    source->closed = true;
    wakeup_send(source->thread_wakeup);
    if (source->ops->on_close)
        source->ops->on_close(source);
    source_release(source);
}
