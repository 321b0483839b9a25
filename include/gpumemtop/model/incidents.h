// Follows one host's samples, and decides where each incident starts and ends.
#pragma once

#include "gpumemtop/model/pressure_ends.h"

typedef struct {
    Event event;
    char job[JOB_NAME_BYTES]; // of its subject, or empty
    bool subject_has_ended;
    bool is_lesser_growth;  // its job also grows in another memory, which would run out sooner
    int32_t largest_pid;    // of a full GPU: who held the most when it was last full
    int64_t clear_since_ms; // the first sample that did not show it; NO_ID while it is going on
} Incident;

// False while a dead process's memory may only be on its way back to the driver, and while
// lesser growth may only be a side of the same leak.
bool incident_is_event(const Incident *incident);

// A zeroed one is ready to use.
typedef struct {
    ARRAY(Incident) open; // those that are going on, or may yet come back
    PressureEnds ends;
    bool has_had_gpus;
} Incidents;

// A sample, with the one before it.
typedef struct {
    const Brief *previous; // NULL if there is none
    const Brief *now;
    uint64_t place;
} Step;

// The incidents that are over go into `store`.
void incidents_add(Incidents *incidents, const Step *step, EventStore *store);
// Ends them all, as when the log goes back in time.
void incidents_close(Incidents *incidents, EventStore *store);
void incidents_free(Incidents *incidents);
