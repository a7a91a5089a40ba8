#include "gate/home_settings.h"

#include "core/embedded.h"
#include "core/toml.h"
#include "gate/policy.h"

namespace tidegate {

void HomeSettings::Read(SettingsReader table) {
  table.Read("max_size_mib", max_size_mib, 0, std::int64_t{1} << 40);
  table.Read("keep_minutes", keep_minutes, 0, 100'000'000);
  table.Read("evict_irreplaceable", evict_irreplaceable);
}

Result<HomeSettings> HomeSettings::Of(const Policy& policy) {
  HomeSettings settings;
  for (const std::string_view text :
       {EMBEDDED_FILE(default_policy), std::string_view(policy.text)}) {
    const JsonDocument document = TRY(ParseToml(text));
    settings.Read(SettingsReader(document.root()).Table("home"));
  }
  return settings;
}

}  // namespace tidegate
