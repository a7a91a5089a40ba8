#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

namespace tidegate {

/// Newer than Debian 12's headers.
inline constexpr int kSysFchmodat2 = 452;
/// Calls from here on came after Linux 6.12, and may do what our filters mean to catch.
inline constexpr std::uint32_t kFirstUnknownCall = 463;

/// A seccomp filter. Each test is of the value that was loaded last.
class FilterProgram {
 public:
  void LoadArchitecture() { Load(offsetof(seccomp_data, arch)); }
  void LoadCall() { Load(offsetof(seccomp_data, nr)); }
  /// Its low 32 bits.
  void LoadArgument(std::size_t index) {
    Load(offsetof(seccomp_data, args) + index * sizeof(std::uint64_t));
  }

  void Return(std::uint32_t action) { Add(BPF_RET | BPF_K, action); }
  void ReturnIf(std::uint16_t test, std::uint32_t value, std::uint32_t action) {
    Add(BPF_JMP | test | BPF_K, value, 0, 1);
    Return(action);
  }
  void ReturnUnless(std::uint32_t value, std::uint32_t action) {
    Add(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0);
    Return(action);
  }
  void ReturnFor(std::initializer_list<int> calls, std::uint32_t action) {
    for (const int call : calls) ReturnIf(BPF_JEQ, call, action);
  }
  /// Leaves `call` to `branch`, which must be short and always return.
  void BranchFor(int call, const FilterProgram& branch) {
    Add(BPF_JMP | BPF_JEQ | BPF_K, call, 0, static_cast<std::uint8_t>(branch.rules_.size()));
    rules_.insert(rules_.end(), branch.rules_.begin(), branch.rules_.end());
  }

  /// For the calling process and all that it starts. Returns what seccomp() does.
  int Install(unsigned flags = 0) {
    const sock_fprog program{static_cast<unsigned short>(rules_.size()), rules_.data()};
    return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program));
  }

 private:
  void Load(std::size_t offset) { Add(BPF_LD | BPF_W | BPF_ABS, offset); }
  void Add(int code, std::size_t value, std::uint8_t if_true = 0, std::uint8_t if_false = 0) {
    rules_.push_back(
        {static_cast<std::uint16_t>(code), if_true, if_false, static_cast<std::uint32_t>(value)});
  }

  std::vector<sock_filter> rules_;
};

}  // namespace tidegate
