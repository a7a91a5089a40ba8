#pragma once

#include <vector>

#include "sandbox/task.h"
#include "sandbox/wire_task.h"

namespace tidegate {

/// The files one after another, as a disk. That way they take none of the guest's memory.
Result<UniqueFd> WriteServedDisk(const std::vector<ServedFile>& files);

/// Where each lies on that disk. Refuses a URL that the guest could not answer.
Result<std::vector<wire::ServedRange>> LayOutServedFiles(const std::vector<ServedFile>& files);

}  // namespace tidegate
