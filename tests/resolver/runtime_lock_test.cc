#include "resolver/runtime_lock.h"

#include "core/text.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

const std::string lock_text = ReplaceAll(
    R"(# Written by tidegate. Commit it; `tidegate build --update-runtime` renews it.
version = 1

[runtime]
base = "debian:13"
extra_packages = ["git", "jq"]
index_date = "2026-01-01T00:00:00Z"
security_index_date = "2026-01-02T03:04:05Z"
packages = [
  { name = "bash", version = "5.2-2+b1", sha256 = "HASH" },
  { name = "libpython3.13", version = "1:3.13~rc1", sha256 = "HASH" },
]
)",
    "HASH", std::string(64, 'a'));

std::string ErrorAfter(std::string_view from, std::string_view to) {
  const Error error = MustFail(RuntimeLock::Parse(ReplaceAll(lock_text, from, to)));
  CHECK(error.code() == Code::kBadInput);
  CHECK_FALSE(error.hint().empty());
  return error.message();
}

TEST_CASE("RuntimeLockIsWrittenAsItWasRead") {
  CHECK(Must(RuntimeLock::Parse(lock_text)).ToString() == lock_text);
  const std::string from_windows = "\xEF\xBB\xBF" + ReplaceAll(lock_text, "\n", "\r\n");
  CHECK(Must(RuntimeLock::Parse(from_windows)).ToString() == lock_text);
}

TEST_CASE("RuntimeLockErrorsNameTheFault") {
  CHECK(ErrorAfter("[runtime]", "<<<<<<< HEAD") == "line 4 holds a merge-conflict marker");
  CHECK(ErrorAfter("version = 1", "version = 2") ==
        "it has version 2, and this tidegate reads version 1");
  CHECK(ErrorAfter("version = 1", "") == "version: is missing");
  CHECK(ErrorAfter("libpython3.13", "bash") == "runtime.packages: bash is pinned twice");
  CHECK_CONTAINS(ErrorAfter("bash", "../bash"), "not a valid deb package name");
  CHECK_CONTAINS(ErrorAfter("5.2-2", "5/2"), "bash needs a Debian version");
  CHECK_CONTAINS(ErrorAfter("aa\"", "\""), "bash needs a hash");
  CHECK_CONTAINS(ErrorAfter("2026-01-02T", "then"), "security_index_date: must be a time");
  CHECK_CONTAINS(ErrorAfter("{ name", "{ url = \"x\", name"), "unknown key");
}

TEST_CASE("RefusesRuntimeLockCutShortAnywhere") {
  for (std::size_t size = 0; size + 1 < lock_text.size(); ++size) {
    CHECK(RuntimeLock::Parse(lock_text.substr(0, size)).FailedWith(Code::kBadInput));
  }
}

}  // namespace
}  // namespace tidegate::test
