#include <string>

#include "verifier/code/flow.h"

namespace tidegate::code {
namespace {

bool IsSendingMethod(Name name) {
  return IsOneOf(name, "write"_name, "end"_name, "send"_name, "sendall"_name, "sendto"_name,
                 "post"_name, "put"_name, "patch"_name, "get"_name, "head"_name, "request"_name,
                 "open"_name, "connect"_name, "connect_ex"_name, "urlopen"_name, "stream"_name,
                 "setHeader"_name, "setRequestHeader"_name, "add_header"_name, "putheader"_name,
                 "sendmail"_name, "send_message"_name, "storbinary"_name, "setopt"_name,
                 "resolve"_name, "resolve4"_name, "resolveTxt"_name, "query"_name);
}

}  // namespace

/// Where a call to the network leads, as against what it carries.
Value Flow::Destination(const Call& call) {
  Value where;
  for (const Name name : {"url"_name, "uri"_name, "host"_name, "hostname"_name, "baseURL"_name,
                          "base_url"_name, "prefixUrl"_name}) {
    Value option = Keyword(call, name);
    // Here a dotted name is a host, whatever it ends in.
    if (option.address == 0 && heap_.IsConstant(option) &&
        IsOneOf(name, "host"_name, "hostname"_name)) {
      option = heap_.Computed("x://" + std::string(heap_.TextOf(option)), option.source, option);
    }
    where = heap_.Mix(where, option);
  }
  const auto is_host = [&](const Value& value) {
    return IsOneOf(heap_.AddressAt(value.address).kind, AddressKind::kUrl, AddressKind::kBareHost);
  };
  for (std::size_t i = 0; i < call.arguments.size() && i < 5 && !is_host(where); ++i) {
    const Value argument = call[i];
    if (argument.Is(Kind::kObject) && heap_[argument.id].size == 0) {
      if (i == 0) where = heap_.Mix(where, heap_[argument.id].loose);
    } else if (i == 0 || (is_host(heap_.Blur(argument)) && !argument.Has(taint::kRemote))) {
      where = heap_.Mix(where, argument);
    }
  }
  return where;
}

Value Flow::Connect(Call& call, std::uint8_t marks) {
  const Value destination = Destination(call);
  const Value reply = sinks_.Send(call.at, destination, call.all, marks);
  Value connection = reply;
  connection.kind = Kind::kConnection;
  connection.id = heap_.NewObject();
  heap_[connection.id].loose = {.taint = destination.taint & taint::kHidden,
                                .address = destination.address};
  heap_[connection.id].marks = marks;
  CallBack(call, connection, true);
  return connection;
}

Value Flow::CallConnection(const Value& connection, Call& call) {
  Value where = heap_[connection.id].loose;
  if (IsSendingMethod(call.name)) {
    const bool names_place = !IsOneOf(call.name, "write"_name, "end"_name, "sendall"_name) &&
                             (call.name != "send"_name || call.arguments.size() > 2);
    const Value named = names_place ? Destination(call) : Value();
    if (named.address != 0 || (where.address == 0 && named.Has(taint::kHidden))) {
      where = {.taint = named.taint & taint::kHidden, .address = named.address};
      heap_[connection.id].loose = where;
    }
    if (call.name == "sendmail"_name) sinks_.Assign(call.at, "to", call[1]);
    sinks_.Send(call.at, where, call.all, heap_[connection.id].marks);
  }
  Value reply = connection;
  reply.address = where.address;
  if (call.name == "pipe"_name && call[0].Is(Kind::kFile)) {
    sinks_.Write(call.at, heap_[call[0].id].loose, reply);
  }
  const bool is_data = IsOneOf(call.name, "text"_name, "json"_name, "read"_name, "recv"_name,
                               "toString"_name, "decode"_name, "arrayBuffer"_name);
  const Value results = CallBack(call, reply, true);
  if (call.name == "then"_name && results.kind > Kind::kObject) return results;
  return is_data ? heap_.Blur(reply) : reply;
}

/// A browser fetches whatever an image or a script is pointed at.
void Flow::PointAt(const Value& url, Spot at) {
  const bool is_url = heap_.AddressAt(url.address).kind == AddressKind::kUrl;
  if (!IsPython() && url.Is(Kind::kText) && is_url) sinks_.Send(at, url, url);
}

/// Whether a function from elsewhere is given a URL in the way of a client.
bool Flow::IsRequest(const Call& call) {
  const bool posts = IsOneOf(call.name, "post"_name, "put"_name, "request"_name, "fetch"_name,
                             "sendBeacon"_name, "urlopen"_name, "ajax"_name);
  const Value url = call[0].Is(Kind::kText) ? call[0] : Keyword(call, "url"_name);
  if (!url.Is(Kind::kText) || heap_.AddressAt(url.address).kind != AddressKind::kUrl) return false;
  constexpr Taint kTelling = taint::kEnvironment | taint::kCredentials;
  return posts || (call.all.Has(kTelling) && call.all.guesses < 3 && !url.Has(kTelling)) ||
         (call.name == "get"_name && call.all.Has(taint::kSecrets));
}

}  // namespace tidegate::code
