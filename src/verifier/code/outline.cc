#include "verifier/code/outline.h"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "core/text.h"
#include "core/tree_path.h"
#include "verifier/code/clues.h"
#include "verifier/code/cues.h"
#include "verifier/code/lexer.h"

namespace tidegate::code {
namespace {

template <typename SomeLexer>
class Outliner {
  static constexpr bool kIsPython = std::is_same_v<SomeLexer, PythonLexer>;
  static constexpr Language kLanguage = kIsPython ? Language::kPython : Language::kJavaScript;
  static constexpr std::uint32_t kNoBody = UINT32_MAX;
  static constexpr std::size_t kLongestCueBytes = 16;

 public:
  Outliner(const std::string& text, Addresses& addresses)
      : text_(text), lexer_(text, 0), addresses_(addresses), cues_(CueTable::Of(kLanguage)) {}

  // As one function with the lexer, it branches on each token once.
  [[gnu::flatten]] Outline Run() && {
    outline_.names.reserve(text_.size() / 8);
    for (lexer_.Next(token_); token_.kind != Lexeme::kEnd; lexer_.Next(token_)) {
      if (token_.kind == Lexeme::kName) {
        AddName();
      } else if (token_.kind >= Lexeme::kString && token_.kind <= Lexeme::kTemplateTail) {
        AddString();
      } else if (token_.kind != Lexeme::kComma) {
        TrackTables();
        kIsPython ? AddPythonMark() : AddJavaScriptMark();
      }
      last_ = token_.kind;
    }
    token_.begin = static_cast<std::uint32_t>(text_.size());
    while (!open_.empty()) Close();
    if (loop_depth_ != kNoBody) Lead();
    // The client may be one that is not known.
    if (has_url_ && passes_environment_) AddCue(Cue::kNetwork);
    if (outline_.obfuscation == 0) outline_.obfuscation = lexer_.disguise();
    return std::move(outline_);
  }

 private:
  struct Open {
    std::uint32_t body = kNoBody;
    std::uint32_t indentation = 0;
  };

  /// A small file is cheap to follow, so a weaker cue will do.
  bool IsSmall() const { return text_.size() < (16U << 10); }

  void Lead() {
    outline_.names.push_back(Outline::kLead);
    outline_.has_lead = true;
    open_tables_ = 0;
  }

  /// Counts a sign of an obfuscator's work, of which honest code has a few.
  void Suspect(std::uint32_t& count, std::uint32_t enough) {
    if (++count == enough && outline_.obfuscation == 0) outline_.obfuscation = token_.begin + 1;
  }

  /// Gives up on a text that no honest tool would write.
  void CheckRoom() {
    if (open_.size() < 400 && outline_.bodies.size() < 2'000'000) return;
    if (outline_.unread == 0) outline_.unread = token_.begin + 1;
    lexer_.SkipTo(static_cast<std::uint32_t>(text_.size()));
  }

  void OpenBody(std::uint32_t indentation) {
    CheckRoom();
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

  void TrackTables() {
    constexpr std::uint32_t kShortestTableBytes = 4096;
    if (IsOneOf(token_.kind, Lexeme::kOpenSquare, Lexeme::kOpenCurly)) {
      if (open_tables_ < table_starts_.size()) table_starts_[open_tables_] = token_.begin + 1;
      ++open_tables_;
    } else if (IsOneOf(token_.kind, Lexeme::kCloseSquare, Lexeme::kCloseCurly)) {
      if (open_tables_ == 0) return;
      --open_tables_;
      if (open_tables_ >= table_starts_.size()) return;
      const std::uint32_t begin = table_starts_[open_tables_];
      if (token_.begin - begin < kShortestTableBytes) return;
      std::vector<Outline::Body>& tables = outline_.tables;
      while (!tables.empty() && tables.back().begin > begin) tables.pop_back();
      tables.push_back({.begin = begin, .end = token_.begin});
    } else if (token_.kind == Lexeme::kOpenParen && !kIsPython) {
      open_tables_ = 0;
    }
  }

  void AddJavaScriptMark() {
    if (token_.kind == Lexeme::kOpenCurly) {
      if (IsOneOf(last_, Lexeme::kCloseParen, Lexeme::kArrow)) return OpenBody(0);
      CheckRoom();
      open_.emplace_back();
    } else if (token_.kind == Lexeme::kCloseCurly && !open_.empty()) {
      EndLoopAt(open_.size() - 1);
      Close();
    } else if (token_.kind == Lexeme::kCloseSquare && last_ == Lexeme::kOpenSquare &&
               token_.begin > 2) {
      // Numbers and truth, as only obfuscators spell them.
      if (text_[token_.begin - 2] == '+') Suspect(bracket_numbers_, 100);
      if (text_[token_.begin - 2] == '!' && text_[token_.begin - 3] == '!') {
        Suspect(bracket_truths_, 1);
      }
    }
  }

  void AddPythonMark() {
    if (token_.kind == Lexeme::kNewline) {
      indentation_ = token_.name;
      awaits_body_ = false;
      is_in_import_ = false;
      EndLoopAt(indentation_);
      while (!open_.empty() && indentation_ <= open_.back().indentation) Close();
      return;
    }
    if (!awaits_body_) return;
    if (token_.kind >= Lexeme::kOpenParen && token_.kind <= Lexeme::kCloseCurly) {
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
    if (text_[token_.end] != ':' && open_tables_ != 0 &&
        !IsOneOf(token_.name, "true"_name, "false"_name, "null"_name, "None"_name, "True"_name,
                 "False"_name)) {
      open_tables_ = 0;
    }
    const char* const word = text_.data() + token_.begin;
    if (word[0] == '_' && word[1] == '0' && word[2] == 'x') Suspect(hex_names_, 8);
    if (const Cue cue = cues_.Find(token_.name); cue != Cue::kNone) AddCue(cue);
  }

  [[gnu::noinline]] void AddCue(Cue cue) {
    const bool is_member = last_ == Lexeme::kDot;
    switch (cue) {
      case Cue::kNetworkLead:
        outline_.has_keys = true;
        return outline_.names.push_back(Outline::kNetworkLead);
      case Cue::kRequire:
        return AddRequire();
      case Cue::kEnvironment:
        return AddEnvironment(is_member);
      case Cue::kLoop:
        return AddLoop(is_member);
      case Cue::kExit:
        loop_depth_ = kNoBody;
        return;
      case Cue::kImport:
        is_in_import_ = true;
        return;
      case Cue::kTests:
        if (is_in_import_ && (is_member || token_.name == "tests"_name)) {
          outline_.imports_tests = true;
        }
        return;
      case Cue::kDefinition:
        awaits_body_ = true;
        brackets_ = 0;
        return;
      default:
        if (!IsLead(cue, is_member)) return;
        outline_.has_network = outline_.has_network || IsOneOf(cue, Cue::kNetwork, Cue::kRequest);
        Lead();
    }
  }

  bool IsLead(Cue cue, bool is_member) const {
    const std::string_view after = After(9);
    switch (cue) {
      case Cue::kNetwork:
        return true;
      case Cue::kLead:
        return token_.name != "eval"_name || !after.starts_with(':');
      case Cue::kFunction:
        if (is_member || after.starts_with('.')) return false;
        return after.starts_with('(') || IsSmall() || token_.name != "Function"_name;
      case Cue::kNamespace:
        return !is_member && IsUsedWhole();
      case Cue::kRequest:
        return after.starts_with('(') && (token_.name == "post"_name || Contains(after, "script"));
      case Cue::kDecoder:
        return IsGivenConstant(after);
      default:
        return false;
    }
  }

  void AddLoop(bool is_member) {
    if (is_member || !MayBeEndless(token_.name, After(80), IsSmall())) return;
    // A loop deep within a bundle is not seen to be reached as it loads anyway.
    if (!IsSmall() && open_.size() > 1) return;
    // It may end a "do".
    if (last_ == Lexeme::kCloseCurly && After(8).starts_with("(true)")) Lead();
    loop_depth_ = kIsPython ? indentation_ : static_cast<std::uint32_t>(open_.size());
  }

  void AddEnvironment(bool is_member) {
    if (!kIsPython && (!is_member || After(2).starts_with('.'))) return;
    outline_.names.push_back(Outline::kNetworkLead);
    if (IsOneOf(text_[token_.end], ')', '}', ',')) passes_environment_ = true;
  }

  bool IsUsedWhole() const {
    const std::string_view rest = After(2);
    if (kIsPython) return last_ == Lexeme::kOpenParen && !rest.starts_with('.');
    return rest.starts_with('[') || (IsSmall() &&
                                     IsOneOf(last_, Lexeme::kAssign, Lexeme::kOpenParen,
                                             Lexeme::kColon, Lexeme::kQuestion) &&
                                     !rest.starts_with('.'));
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
    if (path.starts_with("data:")) Lead();
    if (!kIsPython && path.starts_with('.') && !path.ends_with(".js") &&
        outline_.odd_imports.size() < 10'000) {
      outline_.odd_imports.push_back(path);
    }
  }

  [[gnu::noinline]] void AddString() {
    std::string_view text = std::string_view(text_).substr(token_.begin, token_.end - token_.begin);
    // A docstring.
    if (kIsPython && token_.kind == Lexeme::kString && (token_.detail & kHasSpace) != 0 &&
        last_ == Lexeme::kNewline) {
      return;
    }
    if ((token_.detail & kHasSpace) == 0 && IsDisguised(text)) Lead();
    if ((token_.detail & kHasWideByte) != 0) CheckInvisible(text);
    if ((token_.detail & kHasEscape) != 0) AddEscaped(text);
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

  void AddEscaped(std::string_view text) {
    if (HasNeedlessEscapes(text)) return Lead();
    if (!IsOneOf(last_, Lexeme::kOpenParen, Lexeme::kOpenSquare, Lexeme::kName)) return;
    // A backslash before a line break, or before most letters, leaves a word as it is.
    const std::string plain = Unescaped(text, kLanguage);
    std::string_view word = plain;
    Consume(word, "node:");
    if (word.size() <= kLongestCueBytes) AddWord(word);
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
    if (token_.end + 1 >= text_.size() || !IsOneOf(text_[token_.end + 1], '.', '[', ',', ']')) {
      return false;
    }
    const std::string_view after = std::string_view(text_).substr(token_.end + 1, 28);
    return IsReversedOrDecoded(after) || (follows_word && after.starts_with("].join("));
  }

  void AddWord(std::string_view text) {
    if (text.size() > kLongestCueBytes) {
      if (text.starts_with("eth_") || (text.size() >= 33 && text.size() <= 62)) AddClues(text);
      return;
    }
    const Cue cue = cues_.Find(NameOf(text));
    // Large files have tables of all sorts of words.
    const bool is_used = IsOneOf(last_, Lexeme::kOpenParen, Lexeme::kOpenSquare, Lexeme::kName);
    if (cue == Cue::kNone ||
        (!is_used && !IsSmall() &&
         (IsOneOf(text, "eval", "vm", "ws", "net", "HOME") || text_.size() > (256U << 10)))) {
      return;
    }
    if (cue == Cue::kNetworkModule) return AddCue(Cue::kNetwork);
    if (IsOneOf(cue, Cue::kLead, Cue::kNetwork)) return AddCue(cue);
    if (cue == Cue::kModule || (kIsPython && cue == Cue::kFunction)) Lead();
  }

  void AddAddresses(std::string_view text) {
    // Only a command or a path can hold a clue other than a URL.
    const bool is_path =
        (token_.detail & kHasSpace) == 0 && !text.starts_with("./") && !text.starts_with("../");
    if (text.size() < 120 && Contains(text, "Bcc:")) Lead();
    if (text.size() < 120 && (is_path || Contains(text, "@"))) AddClues(text);
    const bool is_url = text.starts_with("http") || text.starts_with("ws");
    if (is_url) {
      outline_.names.push_back(Outline::kNetworkLead);
      open_tables_ = 0;
    }
    for (std::string_view host = TakeUrlHost(text); !host.empty(); host = TakeUrlHost(text)) {
      has_url_ = has_url_ || is_url;
      Remember(host);
    }
  }

  void AddClues(std::string_view text) {
    const TextClues clues = CluesIn(text);
    if ((clues.taint & (taint::kCredentialsPath | taint::kStartupPath | taint::kWalletMethod |
                        taint::kMailAddress | taint::kOutsidePath | taint::kWalletAddress)) != 0) {
      Lead();
    }
    if (clues.kind == AddressKind::kBareHost) outline_.names.push_back(Outline::kNetworkLead);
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
  /// The brackets that are open and have held nothing but constants.
  std::array<std::uint32_t, 16> table_starts_ = {};
  std::uint32_t open_tables_ = 0;
  bool has_url_ = false;
  bool passes_environment_ = false;
  /// Where the last string ended, if that was within a word.
  std::uint32_t open_word_ = 0;
  std::uint32_t hex_names_ = 0;
  std::uint32_t escaped_words_ = 0;
  std::uint32_t bracket_numbers_ = 0;
  std::uint32_t bracket_truths_ = 0;
};

}  // namespace

const Outline::Body* Outline::TableAt(std::uint32_t begin) const {
  const auto found = std::ranges::lower_bound(tables, begin, {}, &Body::begin);
  return found != tables.end() && found->begin == begin ? &*found : nullptr;
}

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
