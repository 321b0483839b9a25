// Hands snapshots from the thread that makes them to the screen. Neither side waits for the other.
#pragma once

#include "gpumemtop/model/snapshot.h"

#include <pthread.h>

typedef struct {
    const Snapshot *snapshot;
    bool after_gap; // it does not follow on from the one before
} Delivery;

typedef ARRAY(Delivery) DeliveryList;

typedef struct {
    int wakeup; // readable when there is news
    pthread_mutex_t lock;
    DeliveryList waiting;
    size_t limit;
} Mailbox;

// Past `limit` untaken snapshots, the oldest are dropped.
void mailbox_init(Mailbox *mailbox, size_t limit);
// Takes over the references. The screen gets all of them or none, so it never shows a seek half done.
void mailbox_post(Mailbox *mailbox, const Delivery *deliveries, size_t count);
// The caller releases each snapshot and frees the list.
DeliveryList mailbox_take(Mailbox *mailbox);
