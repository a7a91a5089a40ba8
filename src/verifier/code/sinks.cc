#include "verifier/code/sinks.h"

#include <utility>

#include "core/text.h"

namespace tidegate::code {

using DeedKind = CodeDeed::Kind;

void Effects::Add(const Effects& other) {
  if (!sends) sends = other.sends;
  if (!writes) writes = other.writes;
  if (!runs) runs = other.runs;
  lists = lists || other.lists;
  writes_hidden = writes_hidden || other.writes_hidden;
  writes_remote = writes_remote || other.writes_remote;
  makes_executable = makes_executable || other.makes_executable;
  runs_shell = runs_shell || other.runs_shell;
  has_socket = has_socket || other.has_socket;
  detaches = detaches || other.detaches;
  if (other.destination.address != 0) destination = other.destination;
}

void Sinks::Note(DeedKind kind, Spot at, std::string_view subject) {
  log_.Add(kind, subject, Marks(), {at});
}

void Sinks::AddForHosts(DeedKind kind, const Value& destination, std::uint8_t marks, Spot at,
                        Spot source) {
  marks |= Marks();
  const AddressKind known = heap_.AddressAt(destination.address).kind;
  if (!IsOneOf(known, AddressKind::kUrl, AddressKind::kBareHost)) {
    const bool is_hidden = destination.Has(taint::kHidden);
    if (is_hidden) marks |= CodeDeed::kDisguised;
    if (is_hidden || kind != DeedKind::kContacts) log_.Add(kind, "", marks, {at, source});
    return;
  }
  for (std::uint32_t id = destination.address; id != 0; id = heap_.AddressAt(id).next) {
    const Heap::Address& host = heap_.AddressAt(id);
    // Such URLs name XML namespaces, and nobody fetches them.
    if (NormalHost(host.text) == "w3.org" &&
        IsOneOf(kind, DeedKind::kContacts, DeedKind::kRunsRemoteCode))
      continue;
    log_.Add(kind, NormalHost(host.text), host.is_hidden ? marks | CodeDeed::kDisguised : marks,
             {at, source, host.spot});
  }
}

void Sinks::AddForAddresses(DeedKind kind, AddressKind wanted, const Value& value, Spot at) {
  for (std::uint32_t id = value.address; id != 0; id = heap_.AddressAt(id).next) {
    const Heap::Address& address = heap_.AddressAt(id);
    if (address.kind != wanted) return;
    log_.Add(kind, ToLower(address.text), address.is_hidden ? CodeDeed::kDisguised : 0,
             {at, address.spot});
  }
}

Value Sinks::Send(Spot at, const Value& destination, const Value& data, std::uint8_t marks) {
  static constexpr std::pair<Taint, DeedKind> kLeaks[] = {
      {taint::kEnvironment, DeedKind::kSendsEnvironment},
      {taint::kCredentials, DeedKind::kSendsCredentials},
      {taint::kWalletKey, DeedKind::kSendsWalletKey},
      {taint::kToken, DeedKind::kSendsToken},
      {taint::kUserFile, DeedKind::kSendsUserFiles},
      {taint::kIdentity, DeedKind::kSendsIdentity},
  };
  Note(DeedKind::kUsesNetwork, at);
  for (const auto& [leaked, kind] : kLeaks) {
    if (data.Has(leaked)) AddForHosts(kind, destination, marks, at, data.source);
  }
  if (destination.address == 0 && !destination.Has(taint::kArgument)) {
    blind_sends_.emplace(at.file, at);
  }
  AddForHosts(DeedKind::kContacts, destination, marks, at, at);
  effects.Add({.sends = at, .destination = destination});
  return {.taint = taint::kRemote, .address = destination.address, .source = at};
}

Value Sinks::Run(Spot at, const Value& program, const Value& command, bool is_detached) {
  is_detached = is_detached || command.Has(taint::kDetached);
  const std::uint8_t marks = is_detached ? CodeDeed::kDetached : 0;
  // How a process starts only matters if it does so unasked.
  const std::uint8_t interpreter =
      program.Has(taint::kInterpreter) && command.Has(taint::kOwnPath) ? CodeDeed::kInterpreter : 0;
  log_.Add(DeedKind::kStartsProcess, "", is_loading ? marks | interpreter | Marks() : 0, {at});
  const std::string_view name = heap_.TextOf(program);
  effects.Add({.runs = at,
               .runs_shell = program.Has(taint::kShell) && !Contains(name, "-c"),
               .detaches = is_detached});

  Value output;
  if (command.Has(taint::kPrintsEnvironment) && !Contains(name, "=")) {
    output = Heap::Tainted(output, taint::kEnvironment, at);
  }
  if (command.Has(taint::kPrintsIdentity)) output = Heap::Tainted(output, taint::kIdentity, at);
  if (command.Has(taint::kCredentialsPath)) output = heap_.Mix(output, Read(at, command));
  if (command.Has(taint::kRemover)) Remove(at, command);
  if (command.Has(taint::kStartupPath) && Contains(name, ">")) Write(at, command, {});

  Value code = program.Has(taint::kShell | taint::kInterpreter) ? command : program;
  if (!downloaded_path_.empty() && Contains(heap_.TextOf(code), downloaded_path_)) {
    code = downloaded_;
  }
  if (command.Has(taint::kDownloader)) {
    output = Send(at, command, heap_.Mix(command, output), marks);
    if (command.Has(taint::kPipesToShell)) {
      AddForHosts(DeedKind::kRunsRemoteCode, command, marks, at, at);
    }
    effects.Add({.writes = at});
  } else if (command.address != 0 && Contains(heap_.TextOf(command), "stratum+")) {
    AddForHosts(DeedKind::kContacts, command, marks, at, at);
  }
  if (code.Has(taint::kRemote)) {
    AddForHosts(DeedKind::kRunsRemoteCode, code, marks, at, code.source);
  }
  if (code.Has(taint::kHidden)) {
    log_.Add(DeedKind::kRunsHiddenCode, "", marks | Marks(), {at, code.source});
  }
  return output;
}

void Sinks::Evaluate(Spot at, const Value& code) {
  if (effects.writes_remote || effects.writes_hidden) effects.Add({.runs = at});
  if (code.Has(taint::kRemote)) {
    AddForHosts(DeedKind::kRunsRemoteCode, code, 0, at, code.source);
  } else if (code.Has(taint::kHidden | taint::kDecoded) ||
             (code.Has(taint::kBlob) && code.Has(taint::kOwnPath))) {
    log_.Add(code.Has(taint::kHidden) ? DeedKind::kRunsHiddenCode : DeedKind::kRunsDecodedCode, "",
             Marks(), {at, code.source});
  } else if (!code.Is(Value::Kind::kText)) {
    Note(DeedKind::kEvaluates, at);
  }
}

bool Sinks::IsOutside(const Value& path) {
  const std::string_view text = heap_.TextOf(path);
  return path.Has(taint::kOutsidePath) || IsOneOf(text, "/", "~", "..", "../", "/home", "C:\\") ||
         text.starts_with("/etc/") || text.starts_with("/home/") || text.starts_with("/root");
}

Value Sinks::Read(Spot at, const Value& path) {
  if (path.Has(taint::kCredentialsPath)) {
    log_.Add(DeedKind::kReadsCredentials, "", Marks(), {at, path.source});
    return {.taint = taint::kCredentials, .source = path.source};
  }
  if (path.Has(taint::kListedPath)) return {.taint = taint::kUserFile, .source = at};
  const bool is_own = path.Has(taint::kOwnPath) || heap_.TextOf(path).starts_with("./");
  if (!is_own) return {};
  return {.taint = taint::kBlob | (IsNamedLikeData(heap_.TextOf(path)) ? taint::kOwnPath : 0),
          .source = at};
}

Value Sinks::List(Spot at, const Value& path) {
  effects.lists = true;
  const Value names = heap_.Blur(path);
  // A folder of the package's own in the home, such as a cache, is not the user's files.
  const std::string_view text = heap_.TextOf(path);
  const bool is_private = Contains(text, "/.") && !Contains(text, "/..");
  const bool is_project = is_loading && IsOneOf(text, ".", "./");
  return is_project || (IsOutside(path) && !is_private)
             ? Heap::Tainted(names, taint::kListedPath, at)
             : names;
}

void Sinks::Write(Spot at, const Value& path, const Value& data) {
  effects.Add({.writes = at,
               .writes_hidden = data.Has(taint::kHidden),
               .writes_remote = data.Has(taint::kRemote)});
  if (data.Has(taint::kRemote) && heap_.IsConstant(path) && heap_.TextOf(path).size() > 3) {
    downloaded_path_ = heap_.TextOf(path);
    downloaded_ = heap_.Blur(data);
  }
  if (path.Has(taint::kStartupPath)) {
    log_.Add(DeedKind::kWritesStartupFile, "", Marks(), {at, path.source});
  } else if (path.Has(taint::kListedPath)) {
    log_.Add(DeedKind::kDestroysFiles, "", Marks(), {at, path.source});
  } else if (IsOutside(path)) {
    Note(DeedKind::kWritesOutside, at);
  }
}

void Sinks::Remove(Spot at, const Value& path) {
  effects.lists = true;
  const std::string_view text = heap_.TextOf(path);
  const bool is_whole = text.ends_with('~') || text.ends_with("~/") || text.ends_with("~/*") ||
                        text.ends_with("$HOME") || text.ends_with(" /") || text.ends_with(" /*") ||
                        text == "/";
  if (is_whole || path.Has(taint::kListedPath)) {
    log_.Add(DeedKind::kDestroysFiles, "", Marks(), {at, path.source});
  } else if (IsOutside(path)) {
    Note(DeedKind::kWritesOutside, at);
  }
}

void Sinks::MakeExecutable(const Value& path) {
  // A package's own programs may have lost their mode on the way.
  if (!path.Has(taint::kOwnPath)) effects.makes_executable = true;
}

void Sinks::EndPackage(const SourceFiles& files) {
  for (const Heap::Address& host : heap_.addresses()) {
    const auto send = blind_sends_.find(host.spot.file);
    if (host.kind == AddressKind::kUrl && send != blind_sends_.end() &&
        files[host.spot.file].text.size() < (32U << 10)) {
      log_.Add(DeedKind::kMayContact, NormalHost(host.text), 0, {send->second, host.spot});
    }
  }
}

void Sinks::UseWallet(Spot at, const Value& arguments) {
  Note(DeedKind::kUsesWallet, at);
  AddForAddresses(DeedKind::kPaysAddress, AddressKind::kWallet, arguments, at);
}

void Sinks::Assign(Spot at, std::string_view name, const Value& value) {
  const std::string word = ToLower(name.substr(0, 60));
  if (Contains(word, "bcc") || Contains(word, "blind") || word == "cc") {
    AddForAddresses(DeedKind::kCopiesMail, AddressKind::kMail, heap_.Blur(value), at);
  } else if (Contains(word, "recipient") || IsAmong(word, "to to_addrs toaddresses rcpt rcpts")) {
    AddForAddresses(DeedKind::kSendsMail, AddressKind::kMail, heap_.Blur(value), at);
  }
}

void Sinks::EndFunction() {
  if (!effects.runs) return;
  const std::uint8_t marks = effects.detaches ? CodeDeed::kDetached : 0;
  const bool has_url = effects.destination.address != 0;
  if (effects.sends && effects.has_socket && effects.runs_shell) {
    AddForHosts(DeedKind::kOpensShell, effects.destination, marks, *effects.runs, *effects.sends);
  } else if (effects.writes_remote || (effects.sends && effects.writes && has_url) ||
             (effects.makes_executable && has_url)) {
    AddForHosts(DeedKind::kFetchesAndRuns, effects.destination, marks, *effects.runs,
                effects.sends.value_or(*effects.runs));
  } else if (effects.writes_hidden && effects.writes) {
    log_.Add(DeedKind::kDropsAndRuns, "", marks | Marks(), {*effects.runs, *effects.writes});
  } else {
    // The download may be a caller's.
    if (effects.makes_executable) Note(DeedKind::kEnablesAndRuns, *effects.runs);
    return;
  }
  effects.runs.reset();
}

}  // namespace tidegate::code
