#include "verifier/code/outline.h"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "core/text.h"
#include "core/tree_path.h"
#include "verifier/code/clues.h"
#include "verifier/code/lexer.h"

namespace tidegate::code {
namespace {

/// Why a word, or a string that spells it, makes the code around it worth following.
enum class Cue : std::uint8_t {
  kNone,
  kLead,
  kNetwork,
  kNetworkLead,
  /// Only as a string.
  kModule,
  kNetworkModule,
  /// Only if it is no member.
  kFunction,
  kRequire,
  /// Only if it is indexed or passed on, so that any of its members may be meant.
  kNamespace,
  kEnvironment,
  kLoop,
  kExit,
  kDefinition,
  kImport,
  kTests,
  /// Only if it is given a constant.
  kDecoder,
};

class CueTable {
 public:
  CueTable(std::initializer_list<std::pair<Cue, std::string_view>> rows) {
    for (const auto& [cue, words] : rows) {
      for (const std::string_view word : Words(words)) {
        std::size_t slot = NameOf(word) % kSlots;
        while (cues_[slot] != Cue::kNone) slot = (slot + 1) % kSlots;
        cues_[slot] = cue;
        names_[slot] = NameOf(word);
      }
    }
  }
  Cue Find(Name name) const {
    for (std::size_t slot = name % kSlots; cues_[slot] != Cue::kNone; slot = (slot + 1) % kSlots) {
      if (names_[slot] == name) return cues_[slot];
    }
    return Cue::kNone;
  }

 private:
  static constexpr std::size_t kSlots = 8192;
  std::array<Cue, kSlots> cues_ = {};
  std::array<Name, kSlots> names_ = {};
};

constexpr std::string_view kKeyWords =
    "privateKey secretKey _secretKey _privateKey mnemonic seedPhrase privKey private_key "
    "secret_key seed_phrase _private_key recoveryPhrase";

const CueTable& CuesOf(Language language) {
  static const CueTable javascript = {
      {Cue::kLead,
       "eval homedir bcc Bcc BCC ethereum solana execSync spawnSync runInThisContext "
       "runInNewContext _compile createRequire getBuiltinModule mainModule createDecipher "
       "createDecipheriv HOME USERPROFILE rmSync"},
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
      {Cue::kLoop, "while for"},
      {Cue::kExit, "break return throw yield await"},
  };
  static const CueTable python = {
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
      {Cue::kTests, "test tests"},
      {Cue::kDecoder, "fromhex unhexlify chr"},
  };
  return language == Language::kPython ? python : javascript;
}

template <typename SomeLexer>
class Outliner {
  static constexpr bool kIsPython = std::is_same_v<SomeLexer, PythonLexer>;
  static constexpr Language kLanguage = kIsPython ? Language::kPython : Language::kJavaScript;
  static constexpr std::uint32_t kNoBody = UINT32_MAX;

 public:
  Outliner(const std::string& text, Addresses& addresses)
      : text_(text), lexer_(text, 0), addresses_(addresses), cues_(CuesOf(kLanguage)) {}

  Outline Run() && {
    outline_.names.reserve(text_.size() / 16);
    for (lexer_.Next(token_); token_.kind != Lexeme::kEnd; lexer_.Next(token_)) {
      if (token_.kind == Lexeme::kName) {
        AddName();
      } else if (token_.kind >= Lexeme::kString && token_.kind <= Lexeme::kTemplateTail) {
        AddString();
      } else if constexpr (kIsPython) {
        AddPythonMark();
      } else {
        AddJavaScriptMark();
      }
      last_ = token_.kind;
    }
    token_.begin = static_cast<std::uint32_t>(text_.size());
    while (!open_.empty()) Close();
    if (loop_depth_ != kNoBody) Lead();
    if (outline_.obfuscation == 0) outline_.obfuscation = lexer_.disguise();
    return std::move(outline_);
  }

 private:
  struct Open {
    std::uint32_t body = kNoBody;
    std::uint32_t indentation = 0;
  };

  void Lead() {
    outline_.names.push_back(Outline::kLead);
    outline_.has_lead = true;
  }

  /// Counts a sign of an obfuscator's work, of which honest code has a few.
  void Suspect(std::uint32_t& count, std::uint32_t enough) {
    if (++count == enough && outline_.obfuscation == 0) outline_.obfuscation = token_.begin + 1;
  }

  void OpenBody(std::uint32_t indentation) {
    open_.push_back({static_cast<std::uint32_t>(outline_.bodies.size()), indentation});
    outline_.bodies.push_back({.begin = token_.begin + 1,
                               .first_name = static_cast<std::uint32_t>(outline_.names.size())});
  }

  void Close() {
    if (const std::uint32_t body = open_.back().body; body != kNoBody) {
      outline_.bodies[body].end = token_.begin;
      outline_.bodies[body].end_name = static_cast<std::uint32_t>(outline_.names.size());
    }
    open_.pop_back();
  }

  /// A loop that may be endless is a lead if it ends with no way out having been seen.
  void EndLoopAt(std::size_t depth) {
    if (loop_depth_ == kNoBody || depth > loop_depth_) return;
    loop_depth_ = kNoBody;
    Lead();
  }

  void AddJavaScriptMark() {
    if (token_.kind == Lexeme::kOpenCurly) {
      if (IsOneOf(last_, Lexeme::kCloseParen, Lexeme::kArrow)) return OpenBody(0);
      open_.emplace_back();
    } else if (token_.kind == Lexeme::kCloseCurly && !open_.empty()) {
      EndLoopAt(open_.size() - 1);
      Close();
    } else if (token_.kind == Lexeme::kCloseSquare && last_ == Lexeme::kOpenSquare &&
               token_.begin > 2 && text_[token_.begin - 2] == '+') {
      Suspect(bracket_numbers_, 100);
    }
  }

  void AddPythonMark() {
    if (token_.kind == Lexeme::kNewline) {
      indentation_ = token_.name;
      awaits_body_ = false;
      is_in_import_ = false;
      EndLoopAt(indentation_);
      while (!open_.empty() && indentation_ <= open_.back().indentation) Close();
    } else if (!awaits_body_) {
      return;
    } else if (token_.kind >= Lexeme::kOpenParen && token_.kind <= Lexeme::kCloseCurly) {
      brackets_ += token_.kind <= Lexeme::kOpenCurly ? 1 : -1;
    } else if (token_.kind == Lexeme::kColon && brackets_ == 0) {
      awaits_body_ = false;
      OpenBody(indentation_);
    }
  }

  /// What follows the token, without one space.
  std::string_view After(std::size_t size) const {
    std::string_view rest = std::string_view(text_).substr(token_.end, size);
    if (rest.starts_with(' ')) rest.remove_prefix(1);
    return rest;
  }

  void AddName() {
    outline_.names.push_back(token_.name);
    const char* const word = text_.data() + token_.begin;
    if (word[0] == '_' && word[1] == '0' && word[2] == 'x') Suspect(hex_names_, 8);
    if (const Cue cue = cues_.Find(token_.name); cue != Cue::kNone) AddCue(cue);
  }

  void AddCue(Cue cue) {
    const bool is_member = last_ == Lexeme::kDot;
    switch (cue) {
      case Cue::kNetwork:
        outline_.has_network = true;
        return Lead();
      case Cue::kLead:
        return Lead();
      case Cue::kNetworkLead:
        outline_.has_keys = true;
        return outline_.names.push_back(Outline::kNetworkLead);
      case Cue::kFunction:
        if (!is_member && !After(2).starts_with('.')) Lead();
        return;
      case Cue::kRequire:
        return AddRequire();
      case Cue::kNamespace:
        if (!is_member && IsUsedWhole()) Lead();
        return;
      case Cue::kEnvironment:
        if (!After(2).starts_with('.') || kIsPython) AddEnvironment(is_member);
        return;
      case Cue::kLoop:
        if (!is_member && MayBeEndless()) {
          if (last_ == Lexeme::kCloseCurly && After(8).starts_with("(true)")) Lead();
          loop_depth_ = kIsPython ? indentation_ : static_cast<std::uint32_t>(open_.size());
        }
        return;
      case Cue::kExit:
        loop_depth_ = kNoBody;
        return;
      case Cue::kImport:
        is_in_import_ = true;
        return;
      case Cue::kTests:
        if (is_in_import_ && (is_member || token_.name == "tests"_name))
          outline_.imports_tests = true;
        return;
      case Cue::kDecoder:
        if (IsGivenConstant()) Lead();
        return;
      case Cue::kDefinition:
        awaits_body_ = true;
        brackets_ = 0;
        return;
      default:
        return;
    }
  }

  void AddEnvironment(bool is_member) {
    if (is_member || kIsPython) outline_.names.push_back(Outline::kNetworkLead);
  }

  bool IsGivenConstant() const {
    const std::string_view rest = After(8);
    return rest.starts_with("('") || rest.starts_with("(\"") || rest.starts_with("(...[") ||
           (rest.size() > 1 && IsDigit(rest[1]) &&
            rest.find_first_of(",+") != std::string_view::npos);
  }

  bool IsUsedWhole() const {
    const std::string_view rest = After(2);
    if (kIsPython) return last_ == Lexeme::kOpenParen && !rest.starts_with('.');
    return rest.starts_with('[') || (IsOneOf(last_, Lexeme::kAssign, Lexeme::kOpenParen,
                                             Lexeme::kColon, Lexeme::kQuestion) &&
                                     !rest.starts_with('.'));
  }

  bool MayBeEndless() const {
    std::string_view rest = After(80);
    if (token_.name == "itertools"_name) return rest.starts_with(".c") || rest.starts_with(".r");
    if (token_.name == "for"_name) {
      rest = rest.substr(0, rest.find(')'));
      return Contains(rest, ";;") || Contains(rest, "; ;") || Contains(rest, "Infinity") ||
             Contains(rest, "1/0") || Contains(rest, "true;");
    }
    Consume(rest, "(");
    rest = rest.substr(0, rest.find_first_of("):"));
    return rest.find_first_of(".([<>+-&") == std::string_view::npos || rest == "!![]";
  }

  /// A module whose name is worked out may be any.
  void AddRequire() {
    std::string_view rest = After(200);
    if (!Consume(rest, "(")) {
      if (token_.name == "require"_name && last_ == Lexeme::kAssign) Lead();
      return;
    }
    const std::size_t close = rest.empty() ? 0 : rest.find(rest[0], 1);
    if (close == 0 || close == std::string_view::npos || !IsOneOf(rest[0], '"', '\'') ||
        !rest.substr(close + 1).starts_with(')')) {
      return Lead();
    }
    const std::string_view path = rest.substr(1, close - 1);
    if (!kIsPython && path.starts_with('.') && !path.ends_with(".js") &&
        outline_.odd_imports.size() < 10'000) {
      outline_.odd_imports.push_back(path);
    }
  }

  void AddString() {
    std::string_view text = std::string_view(text_).substr(token_.begin, token_.end - token_.begin);
    // A docstring.
    if (kIsPython && token_.kind == Lexeme::kString && (token_.detail & kHasSpace) != 0 &&
        last_ == Lexeme::kNewline) {
      return;
    }
    if ((token_.detail & kHasSpace) == 0 && IsDisguised(text)) Lead();
    if ((token_.detail & kHasWideByte) != 0) CheckInvisible(text);
    if ((token_.detail & kHasEscape) != 0 && HasNeedlessEscapes(text)) Lead();
    if ((token_.detail & (kHasPunctuation | kHasSpace)) == 0) return AddWord(text);
    if ((token_.detail & kHasPunctuation) == 0) return;
    if (text.starts_with("./") || text.starts_with("../")) {
      outline_.names.push_back(StemOf(text));
      outline_.imports_tests = outline_.imports_tests || IsTestPath(text);
    } else if (Consume(text, "node:") || text == "dns/promises") {
      return AddWord(text);
    }
    AddAddresses(text);
  }

  /// Whether a string is being added to a piece of the same word, reversed or decoded.
  bool IsDisguised(std::string_view text) {
    if (text.empty()) return false;
    const std::uint32_t gap = token_.begin - open_word_;
    const bool follows_word = open_word_ != 0 && gap <= 5 && token_.kind == Lexeme::kString;
    open_word_ = IsAlphanumeric(text.back()) ? token_.end : 0;
    if (follows_word && last_ == Lexeme::kArithmetic && IsAlphanumericOr(text.substr(0, 1), "_@")) {
      return true;
    }
    const char* const rest = text.data() + text.size();
    if (*rest == 0 || !IsOneOf(rest[1], '.', '[', ',', ']')) return false;
    const std::string_view after = After(28).substr(1);
    return after.starts_with("[::-1]") ||
           (after.starts_with(".split(") && Contains(after, ".reverse")) ||
           (follows_word && after.starts_with("].join(")) ||
           (after.starts_with(',') && after.size() > 9 &&
            IsOneOf(after[after[1] == ' ' ? 3 : 2], 'b', 'h') &&
            (Contains(after.substr(0, 10), "base64") || Contains(after.substr(0, 7), "hex")));
  }

  void AddWord(std::string_view text) {
    if (text.size() > 16) {
      if (text.starts_with("eth_") || (text.size() >= 33 && text.size() <= 62)) AddClues(text);
      return;
    }
    const Cue cue = cues_.Find(NameOf(text));
    if (cue == Cue::kNetworkModule) return AddCue(Cue::kNetwork);
    if (IsOneOf(cue, Cue::kLead, Cue::kNetwork)) return AddCue(cue);
    if (cue == Cue::kModule) Lead();
  }

  void AddAddresses(std::string_view text) {
    // Only a command or a path can hold a clue other than a URL.
    const bool is_path =
        (token_.detail & kHasSpace) == 0 && !text.starts_with("./") && !text.starts_with("../");
    if (text.size() < 120 && (is_path || Contains(text, "@"))) AddClues(text);
    const bool is_url = text.starts_with("http") || text.starts_with("ws");
    for (std::string_view host; !(host = TakeUrlHost(text)).empty();) {
      if (is_url) outline_.names.push_back(Outline::kNetworkLead);
      Remember(host);
    }
  }

  void AddClues(std::string_view text) {
    const TextClues clues = CluesIn(text);
    if ((clues.taint & (taint::kCredentialsPath | taint::kStartupPath | taint::kWalletMethod |
                        taint::kMailAddress | taint::kOutsidePath)) != 0) {
      Lead();
    }
    if (clues.kind == AddressKind::kWallet && outline_.wallet_address == 0) {
      outline_.wallet_address = token_.begin + 1;
    }
    if (IsOneOf(clues.kind, AddressKind::kWallet, AddressKind::kMail)) Remember(clues.address);
  }

  void Remember(std::string_view address) {
    if (addresses_.size() < kMostAddresses && !addresses_.contains(address)) {
      addresses_.insert(NormalHost(address));
    }
  }

  /// Whether it is a plain word or URL, spelled with escapes.
  bool HasNeedlessEscapes(std::string_view text) {
    if (text.size() > 400 ||
        (!Contains(text, "\\x") && !Contains(text, "\\u0") && !Contains(text, "\\1"))) {
      return false;
    }
    const std::string plain = Unescaped(text, kLanguage);
    const auto is_visible = [](char c) { return c > ' ' && c < 127; };
    const auto letters = std::ranges::count_if(plain, IsLetter);
    if (letters < 3 || !std::ranges::all_of(plain, is_visible) ||
        !IsAlphanumericOr(plain, "_.:/-")) {
      return false;
    }
    if (text.size() >= plain.size() * 4) Suspect(escaped_words_, 5);
    return plain.size() < text.size();
  }

  /// Variation selectors and tags show as nothing, and a run of them can carry a program.
  void CheckInvisible(std::string_view text) {
    std::uint32_t run = 0;
    for (std::size_t at = 0, last = 0; (at = text.find("\xf3\xa0", at)) != std::string_view::npos;
         at += 2) {
      if (at - std::exchange(last, at) > 16) run = 0;
      Suspect(run, 32);
    }
  }

  const std::string& text_;
  SomeLexer lexer_;
  Addresses& addresses_;
  const CueTable& cues_;
  Outline outline_;
  Token token_;
  Lexeme last_ = Lexeme::kNewline;
  std::vector<Open> open_;
  std::uint32_t loop_depth_ = kNoBody;
  std::uint32_t indentation_ = 0;
  std::int64_t brackets_ = 0;
  bool awaits_body_ = false;
  bool is_in_import_ = false;
  /// Where the last string ended, if that was within a word.
  std::uint32_t open_word_ = 0;
  std::uint32_t hex_names_ = 0;
  std::uint32_t escaped_words_ = 0;
  std::uint32_t bracket_numbers_ = 0;
};

}  // namespace

const Outline::Body* Outline::BodyAt(std::uint32_t begin) const {
  const auto found = std::ranges::lower_bound(bodies, begin, {}, &Body::begin);
  return found != bodies.end() && found->begin == begin && found->end >= begin ? &*found : nullptr;
}

bool IsTestPath(std::string_view path) {
  if (!Contains(path, "test") && !Contains(path, ".spec")) return false;
  const std::string rooted = "/" + std::string(path) + "/";
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"/test/", "/tests/", "/__tests__/", ".test.",
                                              ".spec.", ".test/", ".spec/"},
      [&](std::string_view part) { return Contains(rooted, part); });
}

Name StemOf(std::string_view path) {
  const std::string_view stem = Cut(BaseName(path), ".").first;
  return NameOf(IsOneOf(stem, "index", "__init__", "") ? BaseName(ParentOf(path)) : stem);
}

Outline OutlineOf(const std::string& text, Language language, Addresses& addresses) {
  return language == Language::kPython ? Outliner<PythonLexer>(text, addresses).Run()
                                       : Outliner<JavaScriptLexer>(text, addresses).Run();
}

}  // namespace tidegate::code
