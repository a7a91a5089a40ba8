#include "verifier/code/cues.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate::code {

CueTable::CueTable(std::initializer_list<std::pair<Cue, std::string_view>> rows) {
  for (const auto& [cue, words] : rows) {
    for (const std::string_view word : Words(words)) {
      std::size_t slot = NameOf(word) % kSlots;
      while (cues_[slot] != Cue::kNone) slot = (slot + 1) % kSlots;
      cues_[slot] = cue;
      names_[slot] = NameOf(word);
    }
  }
}

const CueTable& CueTable::Of(Language language) {
  constexpr std::string_view kKeyWords =
      "privateKey secretKey _secretKey _privateKey mnemonic seedPhrase privKey private_key "
      "secret_key seed_phrase _private_key recoveryPhrase";
  static const CueTable javascript({
      {Cue::kLead,
       "eval homedir bcc Bcc BCC ethereum solana execSync spawnSync runInThisContext "
       "runInNewContext _compile createRequire getBuiltinModule mainModule createDecipher "
       "createDecipheriv HOME USERPROFILE rmSync writeFileSync"},
      {Cue::kNetwork, "fetch XMLHttpRequest WebSocket EventSource sendBeacon axios importScripts"},
      {Cue::kNetworkLead, kKeyWords},
      {Cue::kModule, "child_process vm worker_threads execa cross-spawn shelljs"},
      {Cue::kNetworkModule,
       "http https http2 net tls dgram dns dns/promises node-fetch cross-fetch got undici "
       "superagent ws needle ky"},
      {Cue::kFunction, "Function Image"},
      {Cue::kRequire, "require import"},
      {Cue::kNamespace, "globalThis global window process"},
      {Cue::kEnvironment, "env"},
      {Cue::kDecoder, "atob fromCharCode"},
      {Cue::kRequest, "post createElement"},
      {Cue::kLoop, "while for"},
      {Cue::kExit, "break return throw yield await"},
  });
  static const CueTable python({
      {Cue::kLead,
       "subprocess system popen Popen execv execl execvp execve spawnl spawnv posix_spawn "
       "startfile pty __import__ __builtins__ marshal expanduser home bcc Bcc BCC HOME environb "
       "create_subprocess_shell create_subprocess_exec rmtree b64decode"},
      {Cue::kNetwork,
       "socket urllib urllib2 urllib3 urlopen urlretrieve requests httpx aiohttp http smtplib "
       "ftplib websocket websockets dns pycurl open_connection"},
      {Cue::kNetworkLead, kKeyWords},
      {Cue::kFunction, "exec eval"},
      {Cue::kRequire, "import_module"},
      {Cue::kNamespace, "builtins os"},
      {Cue::kEnvironment, "environ"},
      {Cue::kLoop, "while itertools"},
      {Cue::kExit, "break return raise yield await"},
      {Cue::kDefinition, "def"},
      {Cue::kImport, "import from"},
      {Cue::kRequest, "post"},
      {Cue::kTests, "test tests"},
      {Cue::kDecoder, "fromhex unhexlify chr"},
  });
  return language == Language::kPython ? python : javascript;
}

bool IsGivenConstant(std::string_view after) {
  after = after.substr(0, 8);
  return after.starts_with("('") || after.starts_with("(\"") || after.starts_with("(...[") ||
         (after.size() > 1 && IsDigit(after[1]) &&
          IsOneOf(
              after.substr(std::min(after.find_first_not_of("0123456789) ", 1), after.size()), 1),
              ",", "+") &&
          !Contains(after, "),"));
}

bool MayBeEndless(Name word, std::string_view after, bool is_eager) {
  if (word == "itertools"_name) return after.starts_with(".c") || after.starts_with(".r");
  Consume(after, "(");
  const std::string_view head = after.substr(0, after.find_first_of("):"));
  if (Contains(head, "Infinity") || Contains(head, "1/0")) return true;
  if (word == "for"_name) {
    return Contains(head, ";;") || Contains(head, "; ;") || Contains(head, "true;");
  }
  return head.ends_with("float(\"inf\"") || head.ends_with("float('inf'") ||
         IsOneOf(head, "true", "True", "1", "!0", "!![]", "!false", "not False", "1 == 1") ||
         (is_eager && IsAlphanumericOr(head, "_"));
}

bool IsReversedOrDecoded(std::string_view after) {
  if (Consume(after, ",")) {
    Consume(after, " ");
    if (!after.empty()) after.remove_prefix(1);
    return after.starts_with("base64") || after.starts_with("hex");
  }
  return after.starts_with("[::-1]") ||
         (after.starts_with(".split(") && Contains(after, ".reverse"));
}

}  // namespace tidegate::code
