// Every system-call filter of the sandbox. `tidegate_filters NAME` prints one as BPF.
//
// It runs when tidegate is built, so no step of a task waits for libseccomp to compile a filter on
// an emulated processor.

#include <fcntl.h>
#include <seccomp.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <set>
#include <string_view>
#include <utility>

#include "sandbox/call_filter.h"

namespace tidegate {
namespace {

void Require(int result) {
  if (result >= 0) return;
  errno = -result;
  std::perror("libseccomp");
  std::_Exit(EXIT_FAILURE);
}

class Filter {
 public:
  /// `other_abis` is for 32-bit and x32 calls, whose numbers differ.
  Filter(std::uint32_t otherwise, std::uint32_t other_abis) : context_(seccomp_init(otherwise)) {
    Require(seccomp_attr_set(context_, SCMP_FLTATR_ACT_BADARCH, other_abis));
    constexpr int kBinaryTree = 2;
    Require(seccomp_attr_set(context_, SCMP_FLTATR_CTL_OPTIMIZE, kBinaryTree));
  }
  Filter(const Filter&) = delete;
  Filter& operator=(const Filter&) = delete;
  ~Filter() { seccomp_release(context_); }

  void Add(std::uint32_t action, std::initializer_list<int> calls) {
    for (const int call : calls) Require(seccomp_rule_add(context_, action, call, 0));
    named_.insert(calls);
  }
  /// For calls whose `argument` has just `bits` among those of `mask`.
  void AddIf(std::uint32_t action, int call, unsigned argument, std::uint32_t mask,
             std::uint32_t bits) {
    const scmp_arg_cmp test{argument, SCMP_CMP_MASKED_EQ, mask, bits};
    Require(seccomp_rule_add_array(context_, action, call, 1, &test));
    named_.insert(call);
  }
  /// Allows what has no rule yet, up to Linux 6.12. A later call may do what we mean to catch.
  void AllowOtherKnownCalls(std::initializer_list<int> except = {}) {
    constexpr int kFirstUnknownCall = 463;
    named_.insert(except);
    for (int call = 0; call < kFirstUnknownCall; ++call) {
      if (!named_.contains(call)) Add(SCMP_ACT_ALLOW, {call});
    }
  }
  void Print() const { Require(seccomp_export_bpf(context_, STDOUT_FILENO)); }

 private:
  scmp_filter_ctx context_;
  std::set<int> named_;
};

/// Has a watched task wait for its supervisor whenever it starts a program or changes a file by its
/// path. Calls that would get around that fail.
void PrintWatchFilter() {
  // The supervisor refuses the calls of other ABIs, and says so.
  Filter filter(SCMP_ACT_ERRNO(ENOSYS), SCMP_ACT_NOTIFY);
  // Reading costs a task nothing: only an open that may change something is held up.
  for (const auto& [call, flags] : {std::pair{SYS_open, 1U}, {SYS_openat, 2U}}) {
    filter.AddIf(SCMP_ACT_ALLOW, call, flags, O_PATH, O_PATH);
    filter.AddIf(SCMP_ACT_ALLOW, call, flags, O_ACCMODE | O_CREAT | O_TRUNC, 0);
    for (const int bit : {O_WRONLY, O_RDWR, O_CREAT, O_TRUNC})
      filter.AddIf(SCMP_ACT_NOTIFY, call, flags, O_PATH | bit, bit);
  }
  filter.Add(SCMP_ACT_NOTIFY,
             {SYS_execve,   SYS_execveat,  SYS_creat,    SYS_truncate, SYS_mkdir,   SYS_mkdirat,
              SYS_mknod,    SYS_mknodat,   SYS_unlink,   SYS_unlinkat, SYS_rmdir,   SYS_rename,
              SYS_renameat, SYS_renameat2, SYS_link,     SYS_linkat,   SYS_symlink, SYS_symlinkat,
              SYS_chmod,    SYS_fchmod,    SYS_fchmodat, kSysFchmodat2});
  // An access control list sets a file's mode.
  filter.Add(SCMP_ACT_ERRNO(EOPNOTSUPP), {SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr});
  // These could keep the supervisor from tracing a process, or rewrite what it reads there.
  filter.Add(SCMP_ACT_ERRNO(EPERM), {SYS_ptrace, SYS_process_vm_writev});
  // Honest programs fall back on plain calls: these two hide their arguments from a filter.
  filter.AllowOtherKnownCalls(/*except=*/{SYS_io_uring_setup, SYS_openat2});
  filter.Print();
}

/// Refuses what reaches the host in spite of namespaces and read-only descriptors. QEMU needs none
/// of it, and its own filter leaves most of it open.
void PrintJailFilter() {
  constexpr std::uint32_t kRefuse = SCMP_ACT_ERRNO(EPERM);
  Filter filter(SCMP_ACT_ERRNO(ENOSYS), kRefuse);
  // The user's session keyring is inherited.
  filter.Add(kRefuse, {SYS_keyctl, SYS_add_key, SYS_request_key});
  // No network namespace confines vsock, and the sockets that we pass on belong to the host's.
  filter.Add(kRefuse, {SYS_socket, SYS_bind, SYS_connect});
  // To the host, the program owns the layers and the snapshot, and these need no write access.
  filter.Add(kRefuse, {SYS_chmod, SYS_fchmod, SYS_fchmodat, kSysFchmodat2, SYS_chown, SYS_fchown,
                       SYS_lchown, SYS_fchownat, SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr,
                       SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr, SYS_utime, SYS_utimes,
                       SYS_futimesat, SYS_utimensat});
  // The first does the above unseen by a filter. The rest are the usual ways into a kernel.
  filter.Add(kRefuse,
             {SYS_io_uring_setup, SYS_bpf, SYS_perf_event_open, SYS_userfaultfd, SYS_ptrace});
  filter.AllowOtherKnownCalls();
  filter.Print();
}

/// Has openat() with the flags O_RDWR give standard input: "error number 0" reads as descriptor 0.
void PrintStandInFilter() {
  Filter filter(SCMP_ACT_ALLOW, SCMP_ACT_ALLOW);
  filter.AddIf(SCMP_ACT_ERRNO(STDIN_FILENO), SYS_openat, 2, UINT32_MAX, O_RDWR);
  filter.Print();
}

}  // namespace
}  // namespace tidegate

int main(int argc, char** argv) {
  // The filters are for other kernels than the one that builds them.
  constexpr int kLevelWithNotify = 5;
  tidegate::Require(seccomp_api_set(kLevelWithNotify));
  const std::string_view name = argc == 2 ? argv[1] : "";
  if (name == "watch") {
    tidegate::PrintWatchFilter();
  } else if (name == "jail") {
    tidegate::PrintJailFilter();
  } else if (name == "stand_in") {
    tidegate::PrintStandInFilter();
  } else {
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
