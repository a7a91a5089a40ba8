#pragma once

// Where the guest finds what the host gives it on disks.

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tidegate::wire {

/// Every VM has the same two disks, so that one snapshot fits every task. These are their serials.
inline constexpr std::string_view kLayersDisk = "layers";
inline constexpr std::string_view kServedFilesDisk = "served";

/// The disk of layers is cut into equal slots, so that their partitions can be in the snapshot too.
/// The layers lie in slots 1 and up, lowest first. Slot 0 has none, since a kernel that boots
/// looks for a partition table there.
inline constexpr std::uint64_t kSlotBytes = std::uint64_t{128} << 30;
/// An image's, and a few that a task lays over them.
inline constexpr std::size_t kMostLayers = 110;
inline constexpr std::uint64_t kDiskBytes = (kMostLayers + 1) * kSlotBytes;

}  // namespace tidegate::wire
