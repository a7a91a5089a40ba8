#include "verifier/code/heap.h"

#include <bit>
#include <random>
#include <utility>

namespace tidegate::code {
namespace {

constexpr std::uint32_t kLongestList = 2048;
constexpr int kLongestAncestry = 400;
constexpr std::uint32_t kLongestCellChain = 12;

}  // namespace

Heap::Heap(std::size_t text_budget_bytes)
    : cells_(1), index_(256), objects_(1), text_budget_bytes_(text_budget_bytes), addresses_(1) {}

ObjectId Heap::NewObject(ObjectId parent) {
  objects_.push_back({.parent = parent});
  return static_cast<ObjectId>(objects_.size() - 1);
}

Value Heap::NewList() {
  const ObjectId list = NewObject();
  objects_[list].is_list = true;
  return {.kind = Value::Kind::kObject, .id = list};
}

std::uint32_t& Heap::Slot(ObjectId object, Name name) {
  // Random, so that no choice of names can crowd the index. Nothing depends on its order.
  static const std::uint64_t spread =
      (std::uint64_t{std::random_device()()} << 32 | std::random_device()()) | 1;
  const std::size_t mask = index_.size() - 1;
  const std::uint64_t mixed = (std::uint64_t{object} << 32 | name) * spread;
  std::size_t slot = ((mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15U) >> std::countl_zero(mask);
  for (; index_[slot] != 0; slot = (slot + 1) & mask) {
    const Cell& cell = cells_[index_[slot]];
    if (cell.object == object && cell.name == name) break;
  }
  return index_[slot];
}

void Heap::Index(std::uint32_t cell) {
  Slot(cells_[cell].object, cells_[cell].name) = cell;
  if (++indexed_cells_ * 3 <= index_.size()) return;
  for (const std::uint32_t old :
       std::exchange(index_, std::vector<std::uint32_t>(index_.size() * 4))) {
    if (old != 0) Slot(cells_[old].object, cells_[old].name) = old;
  }
}

Value* Heap::Own(ObjectId object, Name name) {
  const Object& owner = objects_[object];
  if ((owner.names >> name % 64 & 1) == 0) return nullptr;
  std::uint32_t cell = owner.cell_count > kLongestCellChain ? Slot(object, name) : owner.last_cell;
  while (cell != 0 && cells_[cell].name != name) cell = cells_[cell].before;
  return cell == 0 ? nullptr : &cells_[cell].value;
}

Value* Heap::Find(ObjectId object, Name name, ObjectId* owner) {
  for (int step = 0; object != 0 && step < kLongestAncestry; ++step) {
    if (Value* const value = Own(object, name)) {
      if (owner != nullptr) *owner = object;
      return value;
    }
    object = objects_[object].parent;
  }
  return nullptr;
}

void Heap::Set(ObjectId object, Name name, const Value& value) {
  if (object == 0) return;
  if (Value* const old = Own(object, name)) {
    *old = value;
    return;
  }
  Object& owner = objects_[object];
  cells_.push_back({object, name, owner.last_cell, value});
  owner.last_cell = static_cast<std::uint32_t>(cells_.size() - 1);
  owner.names |= std::uint64_t{1} << name % 64;
  if (++owner.cell_count <= kLongestCellChain) return;
  Index(owner.last_cell);
  if (owner.cell_count > kLongestCellChain + 1) return;
  for (std::uint32_t cell = cells_.back().before; cell != 0; cell = cells_[cell].before) {
    Index(cell);
  }
}

bool Heap::IsFull() const {
  return cells_.size() > 4'000'000 || objects_.size() > 2'000'000 || texts_.size() > 8'000'000 ||
         addresses_.size() > 2'000'000;
}

void Heap::Hold(ObjectId object, const Value& value) {
  if (value.HasCells() && value.id != object) objects_[value.id].holder = object;
  const Value blurred = Guessed(Blur(value));
  if (blurred.taint == 0 && blurred.address == 0) return;
  for (int step = 0; object != 0 && step < 4; ++step, object = objects_[object].holder) {
    Object& holder = objects_[object];
    if (!holder.is_class) {
      holder.held = Mix(holder.held, blurred);
    } else if (step == 0) {
      holder.held = Tainted(
          holder.held, blurred.taint & (taint::kEnvironment | taint::kCredentials), blurred.source);
      holder.held.guesses = 4;
    }
  }
}

void Heap::HoldLoosely(ObjectId object, const Value& value) {
  Hold(object, value);
  if (objects_[object].is_class) return;
  objects_[object].loose = Either(objects_[object].loose, value);
  objects_[object].is_list = false;
}

void Heap::Push(ObjectId list, const Value& item) {
  if (!objects_[list].is_list || objects_[list].size == kLongestList) {
    return HoldLoosely(list, item);
  }
  Hold(list, item);
  Set(list, objects_[list].size++, item);
}

std::optional<std::vector<Value>> Heap::Items(const Value& list) {
  if (!list.Is(Value::Kind::kObject) || !objects_[list.id].is_list ||
      !Afford(objects_[list.id].size * sizeof(Value))) {
    return std::nullopt;
  }
  std::vector<Value> items;
  items.reserve(objects_[list.id].size);
  for (std::uint32_t i = 0; i < objects_[list.id].size; ++i) items.push_back(*Own(list.id, i));
  return items;
}

Value Heap::Literal(std::string_view text, Spot spot, const Value& from) {
  const TextClues clues = CluesIn(text);
  Value value = {.kind = Value::Kind::kText,
                 .id = static_cast<std::uint32_t>(texts_.size()),
                 .taint = clues.taint,
                 .source = spot};
  texts_.push_back(text);
  if (clues.kind == AddressKind::kNone) return Mix(value, from);
  // Its address replaces those of its parts, of which one may be a part of it.
  Value rest = Blur(from);
  const Address& part = addresses_[std::exchange(rest.address, 0)];
  const bool is_old = part.text == clues.address;
  const Address address = {
      .kind = clues.kind,
      .text = clues.address,
      .spot = is_old ? part.spot : spot,
      .is_hidden = is_old ? part.is_hidden : rest.Has(taint::kHidden | taint::kAssembled)};
  value.address = static_cast<std::uint32_t>(addresses_.size());
  addresses_.push_back(address);
  return Mix(value, rest);
}

bool Heap::Afford(std::size_t size_bytes) {
  if (size_bytes > text_budget_bytes_) {
    has_refused_ = true;
    return false;
  }
  text_budget_bytes_ -= size_bytes;
  return true;
}

Value Heap::Computed(std::string text, Spot spot, const Value& from) {
  if (!Afford(text.size() + sizeof(std::string))) return Blur(from);
  return Literal(computed_texts_.emplace_back(std::move(text)), spot, from);
}

std::string_view Heap::WholeTextOf(const Value& value) const {
  return value.Is(Value::Kind::kText) ? texts_[value.id] : std::string_view();
}

bool Heap::IsConstant(const Value& value) const {
  return value.Is(Value::Kind::kText) && TextOf(value).find(kUnknownPart) == std::string_view::npos;
}

Value Heap::Blur(const Value& value) {
  const Value blurred = {.taint = value.taint,
                         .address = value.address,
                         .source = value.source,
                         .guesses = value.guesses};
  return value.HasCells() ? Mix(blurred, objects_[value.id].held) : blurred;
}

Value Heap::Guessed(Value value) {
  constexpr int kMostGuesses = 7;
  if (value.guesses < kMostGuesses) {
    ++value.guesses;
    return value;
  }
  return {.kind = value.kind, .id = value.id, .taint = value.taint & taint::kArgument};
}

Value Heap::Tainted(Value value, Taint taint, Spot source) {
  if (std::countr_zero(taint) < std::countr_zero(value.taint)) {
    value.source = source;
    value.guesses = 0;
  }
  value.taint |= taint;
  return value;
}

Value Heap::Mix(Value mixed, const Value& added) {
  const Value blurred = added.HasCells() ? Blur(added) : added;
  if (blurred.address != 0) mixed.address = JoinAddresses(mixed.address, blurred.address);
  const int rank = std::countr_zero(mixed.taint);
  const int other_rank = std::countr_zero(blurred.taint);
  if (other_rank < rank || (other_rank == rank && blurred.guesses < mixed.guesses)) {
    mixed.source = blurred.source;
    mixed.guesses = blurred.guesses;
  }
  mixed.taint |= blurred.taint;
  return mixed;
}

Value Heap::Either(const Value& a, const Value& b) {
  if (a.kind == b.kind && a.id == b.id && a.HasCells()) return Tainted(a, b.taint, b.source);
  if (a.kind <= Value::Kind::kNumber && b.kind <= Value::Kind::kNumber && a.id != b.id) {
    return Mix(Blur(a), b);
  }
  return b.kind >= a.kind ? Mix(b, a) : Mix(a, b);
}

std::uint32_t Heap::JoinAddresses(std::uint32_t a, std::uint32_t b) {
  constexpr int kMostJoined = 8;
  if (a == b || addresses_[a].kind != addresses_[b].kind) {
    return addresses_[a].kind >= addresses_[b].kind ? a : b;
  }
  for (; b != 0 && addresses_[a].length < kMostJoined; b = addresses_[b].next) {
    std::uint32_t same = a;
    while (same != 0 && addresses_[same].text != addresses_[b].text) same = addresses_[same].next;
    if (same != 0) continue;
    Address joined = addresses_[b];
    joined.next = a;
    joined.length = static_cast<std::uint8_t>(addresses_[a].length + 1);
    a = static_cast<std::uint32_t>(addresses_.size());
    addresses_.push_back(joined);
  }
  return a;
}

}  // namespace tidegate::code
