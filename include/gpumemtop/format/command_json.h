// The results of the commands explain, fit, probe and run as JSON. Each function appends one line.
#pragma once

#include "gpumemtop/model/host_fits.h"
#include "gpumemtop/model/probe.h"
#include "gpumemtop/model/run_result.h"
#include "gpumemtop/present/explain.h"
#include "gpumemtop/present/link_text.h"

void format_explain_json(const ExplainReport *report, Buffer *out);
void format_fit_json(const Fit *fit, Buffer *out);
// The keys of the best host's fit, with its name and a list of all hosts.
void format_host_fits_json(const FitRequest *request, const HostFits *fits, const HostMoment *now,
                           Buffer *out);
void format_probe_json(const Probe *probe, Buffer *out);
void format_run_json(const RunResult *result, bool short_command, Buffer *out);
