#pragma once

// The values of code that is followed but not run. Scopes, objects, lists and modules are all
// objects with named cells.

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "verifier/code/clues.h"
#include "verifier/code/taint.h"
#include "verifier/code/token.h"

namespace tidegate::code {

/// A byte in one of the files that are being read.
struct Spot {
  auto operator<=>(const Spot&) const = default;

  std::uint32_t file = 0;
  std::uint32_t at = 0;
};

/// 0 is no object.
using ObjectId = std::uint32_t;

struct Value {
  /// The kinds from kLibrary on are worth more than a guess that they are something else.
  enum class Kind : std::uint8_t {
    kUnknown,
    kNumber,
    kText,
    kObject,
    kFunction,
    kModule,
    kLibrary,
    /// A request, a socket or a client, as an object that holds where it leads.
    kConnection,
    /// An open file, as an object that holds its path.
    kFile,
    /// A name from a module that is not loaded until the name is used. Only ever in a scope.
    kImported,
  };

  bool Is(Kind other) const { return kind == other; }
  bool Has(Taint bits) const { return (taint & bits) != 0; }
  bool HasCells() const { return IsOneOf(kind, Kind::kObject, Kind::kConnection, Kind::kFile); }

  Kind kind = Kind::kUnknown;
  /// The number, or an index in the table of its kind.
  std::uint32_t id = 0;
  Taint taint = 0;
  /// The first of the addresses that it may hold; 0 for none.
  std::uint32_t address = 0;
  /// Where its lowest taint came from.
  Spot source;
  /// How many guesses lie between that source and here. After a few, the taint is more likely to
  /// be an artefact than a flow, as in a large bundle everything touches everything.
  std::uint8_t guesses = 0;
};

class Heap {
 public:
  struct Object {
    /// Where names that it lacks are looked up.
    ObjectId parent = 0;
    /// The object that it was last put in.
    ObjectId holder = 0;
    /// How many items it has, if it is a list of which all are known.
    std::uint32_t size = 0;
    bool is_list = false;
    /// A class stands for all its instances, so little is assumed of what it holds.
    bool is_class = false;
    /// For a connection, those of the deeds that are done over it.
    std::uint8_t marks = 0;
    /// Its cells are chained from the last. If there are many, the index has them too.
    std::uint32_t last_cell = 0;
    std::uint32_t cell_count = 0;
    /// A bit for each name that it may have.
    std::uint64_t names = 0;
    /// All that was put in it, blurred.
    Value held;
    /// What was put in it under no known name.
    Value loose;
  };
  struct Address {
    AddressKind kind = AddressKind::kNone;
    std::string_view text;
    Spot spot;
    bool is_hidden = false;
    std::uint8_t length = 1;
    std::uint32_t next = 0;
  };

  /// Texts that are worked out may take `text_budget_bytes` in all; later ones are not known.
  explicit Heap(std::size_t text_budget_bytes);

  ObjectId NewObject(ObjectId parent = 0);
  Value NewList();
  Object& operator[](ObjectId id) { return objects_[id]; }
  /// Null if it has no such cell. The pointer lasts until the next Set().
  Value* Own(ObjectId object, Name name);
  /// Looks in the parents too, and tells which had it.
  Value* Find(ObjectId object, Name name, ObjectId* owner = nullptr);
  void Set(ObjectId object, Name name, const Value& value);
  /// Notes that `value` is now somewhere in the object.
  void Hold(ObjectId object, const Value& value);
  void HoldLoosely(ObjectId object, const Value& value);
  void Push(ObjectId list, const Value& item);
  /// The items of a list, if all are known.
  std::optional<std::vector<Value>> Items(const Value& list);
  /// Whether it has grown past what any honest package needs.
  bool IsFull() const;

  /// `text` must outlive the heap. `from` is what it was made from.
  Value Literal(std::string_view text, Spot spot, const Value& from = {});
  Value Computed(std::string text, Spot spot, const Value& from);
  /// Takes from the budget for texts, if that much is left.
  bool Afford(std::size_t size_bytes);
  bool has_refused() const { return has_refused_; }
  /// Empty unless it is a text. Work on the whole of it must be afforded; on its start, it is free.
  std::string_view WholeTextOf(const Value& value) const;
  std::string_view TextOf(const Value& value) const { return WholeTextOf(value).substr(0, 1000); }
  /// Whether it is a text with no unknown part.
  bool IsConstant(const Value& value) const;
  const std::vector<Address>& addresses() const { return addresses_; }
  const Address& AddressAt(std::uint32_t id) const { return addresses_[id]; }

  /// Something unknown that was made from `value` and all that it holds.
  Value Blur(const Value& value);
  /// `mixed`, also made from `added`.
  Value Mix(Value mixed, const Value& added);
  /// A value that may be either.
  Value Either(const Value& a, const Value& b);
  /// A part or a container of `value`, which may or may not have what it has.
  static Value Guessed(Value value);
  static Value Tainted(Value value, Taint taint, Spot source);

 private:
  struct Cell {
    ObjectId object = 0;
    Name name = 0;
    std::uint32_t before = 0;
    Value value;
  };

  std::uint32_t& Slot(ObjectId object, Name name);
  void Index(std::uint32_t cell);
  std::uint32_t JoinAddresses(std::uint32_t a, std::uint32_t b);

  std::vector<Cell> cells_;
  std::vector<std::uint32_t> index_;
  std::size_t indexed_cells_ = 0;
  std::vector<Object> objects_;
  std::vector<std::string_view> texts_;
  std::deque<std::string> computed_texts_;
  std::size_t text_budget_bytes_;
  bool has_refused_ = false;
  std::vector<Address> addresses_;
};

}  // namespace tidegate::code
