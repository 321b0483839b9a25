#include "gpumemtop/source/mailbox.h"

#include "gpumemtop/base/thread.h"

#include <string.h>

void mailbox_init(Mailbox *mailbox, size_t limit)
{
    *mailbox = (Mailbox){.wakeup = wakeup_new(), .limit = limit};
    pthread_mutex_init(&mailbox->lock, NULL);
}

void mailbox_post(Mailbox *mailbox, const Delivery *deliveries, size_t count)
{
    pthread_mutex_lock(&mailbox->lock);
    DeliveryList *waiting = &mailbox->waiting;
    for (size_t i = 0; i < count; i++) {
        *ARRAY_PUSH(*waiting) = deliveries[i];
        if (waiting->count > mailbox->limit) {
            snapshot_release(waiting->items[0].snapshot);
            waiting->items[1].after_gap |= waiting->items[0].after_gap;
            memmove(waiting->items, waiting->items + 1, --waiting->count * sizeof(Delivery));
        }
    }
    pthread_mutex_unlock(&mailbox->lock);
    wakeup_send(mailbox->wakeup);
}

DeliveryList mailbox_take(Mailbox *mailbox)
{
    wakeup_clear(mailbox->wakeup);
    pthread_mutex_lock(&mailbox->lock);
    DeliveryList taken = mailbox->waiting;
    mailbox->waiting = (DeliveryList){0};
    pthread_mutex_unlock(&mailbox->lock);
    return taken;
}
