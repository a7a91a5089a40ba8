#pragma once

// Adds to the packages of a graph what the registry, the gate and reviewers say of them.

#include "core/json_reader.h"
#include "gate/gate.h"
#include "trustgraph/draft.h"
#include "workflow/surveys.h"

namespace tidegate::trust {

/// Keeps those that it has, since a bundled copy of a release may have other scripts.
void AddScripts(const std::vector<Survey::Script>& listed, Package& package);
void AddSurvey(const Survey& survey, Package& package);
/// Fills in the packages whose hashes are among `surveys`. Call before AddRegistryFacts().
void AddSurveys(const Surveys& surveys, Draft& draft);
/// The same with those that this home remembers.
Status AddRememberedSurveys(const Store& store, Draft& draft);

/// What a build keeps of its graph, as the member "graph" of the image's evidence.
Result<Json> OutlineForEvidence(const Store& store, Draft draft);

void AddRegistryFacts(const Candidate& candidate, Draft& draft);

/// Today's findings, and the approvals in force.
Status AddJudgement(const Gate& gate, const Report& report, Draft& draft);

/// Adds those findings in the JSON of a build's report that today's do not repeat.
void AddBuildFindings(JsonView report, Draft& draft);

}  // namespace tidegate::trust
