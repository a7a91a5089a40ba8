#pragma once

#include <string>

#include "sandbox/folder_stamps.h"
#include "sandbox/guest/os/host_port.h"
#include "sandbox/wire_task.h"

namespace tidegate::guest {

/// The files, folders and links in `scope`, and the folders on the way to them. Follows no link,
/// and throws if the way to the scope's folder has one. No process of the task may be running.
FolderStamps ListFolder(const wire::Scope& scope);

/// Sends what turns `before` into `after`, two listings of `folder`, as wire::Records.
///
/// Reading the overlay's upper layer would be quicker, but a renamed folder is only a note there,
/// with its files still in the layer below.
void ReportChanges(HostPort& host, const std::string& folder, const FolderStamps& before,
                   const FolderStamps& after);

}  // namespace tidegate::guest
