#include "gate/startup_code.h"

#include "core/digest.h"
#include "core/embedded.h"
#include "core/text.h"

namespace tidegate {

std::vector<Finding> JudgeStartupCode(const Gate& gate, const Candidate& candidate,
                                      std::string_view path, std::string_view code) {
  constexpr std::size_t kShownBytes = 2000;
  const std::string digest = Digest::Of(Trim(code)).Hex();
  if (Contains(EMBEDDED_FILE(startup_code),
               fmt::format("\n{}\t{}\t", candidate.release.package.name(), digest)))
    return {};
  Finding finding = gate.Raise(
      candidate.release, candidate.integrity, Rule::kStartupCode,
      fmt::format("its {} runs code whenever Python starts, even if nothing imports the package",
                  path),
      {}, digest);
  finding.output = code.substr(0, kShownBytes);
  return {finding};
}

}  // namespace tidegate
