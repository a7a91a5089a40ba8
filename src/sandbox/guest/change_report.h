#pragma once

#include <string>

#include "sandbox/guest/folder_listing.h"
#include "sandbox/guest/host_port.h"

namespace tidegate::guest {

/// Sends what turns `before` into `after`, two listings of `folder`, in the form of wire_changes.h.
///
/// Reading the overlay's upper layer would be quicker, but a renamed folder is only a note there,
/// with its files still in the layer below.
void ReportChanges(HostPort& host, const std::string& folder, const FolderStamps& before,
                   const FolderStamps& after);

}  // namespace tidegate::guest
