/* A stand-in libcupti. STANDIN_CUPTI_STATUS makes it refuse; with STANDIN_CUPTI_SILENT it reports nothing. */
#include "cuda.h"

#include <stdbool.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* Like CUDA 12's, it does not know the newest call that the tracer asks for. */
enum { INVALID_PARAMETER = 1, DOMAINS = 4, KNOWN_IDS = 800 };

static CuptiCallback callback;
static void *user_data;
static bool is_enabled[DOMAINS][KNOWN_IDS];

static void report(unsigned domain, uint32_t id, const void *data)
{
    if (callback && is_enabled[domain][id])
        callback(user_data, domain, id, data);
}

unsigned cuptiSubscribe(CuptiSubscriber *subscriber, CuptiCallback function, void *data)
{
    const char *status = getenv("STANDIN_CUPTI_STATUS");
    if (status)
        return (unsigned)strtoul(status, NULL, 10);
    if (callback)
        return CUPTI_HAS_SUBSCRIBER;
    callback = function;
    user_data = data;
    *subscriber = (CuptiSubscriber)&callback;
    if (!getenv("STANDIN_CUPTI_SILENT"))
        standin_reporter = report;
    return CUPTI_OK;
}

unsigned cuptiUnsubscribe(CuptiSubscriber subscriber)
{
    callback = NULL;
    return subscriber ? CUPTI_OK : INVALID_PARAMETER;
}

unsigned cuptiEnableCallback(uint32_t enable, CuptiSubscriber subscriber, unsigned domain, uint32_t id)
{
    if (!subscriber || domain >= DOMAINS || id >= KNOWN_IDS)
        return INVALID_PARAMETER;
    is_enabled[domain][id] = enable;
    return CUPTI_OK;
}
