#include "resolver/toml/outline.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate {
namespace {

class TomlScanner {
 public:
  explicit TomlScanner(std::string_view text)
      : text_(text), at_(text.size() - WithoutBom(text).size()) {}

  std::vector<TomlStatement> Statements() {
    std::vector<TomlStatement> statements;
    std::vector<std::string> header;
    for (SkipBlanks(); at_ < text_.size(); SkipBlanks()) {
      TomlStatement statement;
      if (Next() == '[') {
        statement.span.begin = at_;
        SkipAll("[");
        header = Key();
        SkipAll("]");
        statement.span.end = at_;
        statement.path = header;
      } else {
        statement.path = header;
        for (std::string& part : Key()) statement.path.push_back(std::move(part));
        SkipAll("= \t");
        statement.span = Value(statement.items);
      }
      statement.header_size = header.size();
      statements.push_back(std::move(statement));
    }
    return statements;
  }

 private:
  char Next() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  void SkipAll(std::string_view these) {
    at_ = std::min(text_.find_first_not_of(these, at_), text_.size());
  }
  void SkipTo(std::string_view these) {
    at_ = std::min(text_.find_first_of(these, at_), text_.size());
  }
  void SkipBlanks() {
    for (SkipAll(" \t\r\n"); Next() == '#'; SkipAll(" \t\r\n")) SkipTo("\n");
  }

  void SkipString() {
    const char quote = Next();
    std::string end(3, quote);
    if (!text_.substr(at_).starts_with(end)) end.resize(1);
    at_ += end.size();
    while (at_ < text_.size() && !text_.substr(at_).starts_with(end)) {
      at_ += quote == '"' && Next() == '\\' ? 2 : 1;
    }
    SkipAll(end);
  }

  std::vector<std::string> Key() {
    std::vector<std::string> parts;
    for (SkipAll(" \t"); at_ < text_.size() && Next() != '=' && Next() != ']'; SkipAll(". \t")) {
      const std::size_t begin = at_;
      if (Next() == '"' || Next() == '\'') {
        SkipString();
        parts.emplace_back(text_.substr(begin + 1, at_ - begin - 2));
      } else {
        SkipTo(".=] \t");
        parts.emplace_back(text_.substr(begin, at_ - begin));
      }
    }
    return parts;
  }

  /// The TOML library has already bounded the nesting.
  TextSpan Value(std::vector<TextSpan>& items) {
    const std::size_t begin = at_;
    if (Next() == '"' || Next() == '\'') {
      SkipString();
    } else if (Next() == '[' || Next() == '{') {
      const bool is_table = text_[at_++] == '{';
      for (SkipBlanks(); at_ < text_.size() && Next() != ']' && Next() != '}'; SkipBlanks()) {
        if (Next() == ',') {
          ++at_;
          continue;
        }
        if (is_table) {
          Key();
          SkipAll("= \t");
        }
        std::vector<TextSpan> inner;
        items.push_back(Value(inner));
      }
      ++at_;
    } else {
      ++at_;
      SkipTo(",]}#\r\n");
    }
    return {begin, at_};
  }

  std::string_view text_;
  std::size_t at_;
};

}  // namespace

std::vector<TomlStatement> OutlineToml(std::string_view text) {
  return TomlScanner(text).Statements();
}

}  // namespace tidegate
