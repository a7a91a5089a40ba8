#include "sandbox/guest/watch/packet_watch.h"

#include <arpa/inet.h>
#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/rtnetlink.h>

#include <cstring>

#include "sandbox/guest/os/system.h"

namespace tidegate::guest {
namespace {

constexpr int kLoopbackIndex = 1;
constexpr std::size_t kMaxLocalAttempts = 20'000;
constexpr std::uint32_t kCapturedBytes = 64 << 10;
constexpr std::uint8_t kSynFlag = 0x02;
constexpr std::uint8_t kAckFlag = 0x10;

/// As `ip route add local default dev lo src 127.0.0.1`, or its like for IPv6.
void RouteAllToLoopback(int netlink, unsigned char family) {
  struct {
    nlmsghdr header;
    rtmsg route;
    rtattr device_label;
    int device;
    rtattr source_label;
    std::uint32_t source;
  } request = {
      {.nlmsg_type = RTM_NEWROUTE, .nlmsg_flags = NLM_F_REQUEST | NLM_F_CREATE | NLM_F_ACK},
      {.rtm_family = family,
       .rtm_table = RT_TABLE_MAIN,
       .rtm_protocol = RTPROT_BOOT,
       .rtm_scope = RT_SCOPE_HOST,
       .rtm_type = RTN_LOCAL},
      {RTA_LENGTH(4), RTA_OIF},
      kLoopbackIndex,
      {RTA_LENGTH(4), RTA_PREFSRC},
      htonl(INADDR_LOOPBACK)};
  request.header.nlmsg_len = sizeof request - (family == AF_INET ? 0 : RTA_LENGTH(4));
  Check(send(netlink, &request, request.header.nlmsg_len, 0), "add a route");
  const std::string reply = ReadSome(netlink, 1024);
  std::string_view rest = std::string_view(reply).substr(sizeof(nlmsghdr));
  errno = -wire::Take<int>(rest).value();
  Check(-errno, "add a route");
}

/// Spares us the bulk of what a task says to itself: TCP but for SYN, and UDP to 127.0.0.0/8.
void FilterPackets(int socket) {
  constexpr int kByte = BPF_LD | BPF_B | BPF_ABS;
  constexpr int kIfEqual = BPF_JMP | BPF_JEQ | BPF_K;
  sock_filter rules[] = {
      /* 0 */ BPF_STMT(kByte, 0),
      /* 1 */ BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, 0x20, 8, 0),  // IPv6: to 10.
      /* 2 */ BPF_STMT(kByte, 9),
      /* 3 */ BPF_JUMP(kIfEqual, IPPROTO_TCP, 3, 0),  // To 7.
      /* 4 */ BPF_JUMP(kIfEqual, IPPROTO_UDP, 0, 9),  // Else keep.
      /* 5 */ BPF_STMT(kByte, 16),
      /* 6 */ BPF_JUMP(kIfEqual, 127, 8, 7),  // Drop, else keep.
      /* 7 */ BPF_STMT(BPF_LDX | BPF_B | BPF_MSH, 0),
      /* 8 */ BPF_STMT(BPF_LD | BPF_B | BPF_IND, 13),
      /* 9 */ BPF_STMT(BPF_JMP | BPF_JA, 3),  // To 13.
      /* 10 */ BPF_STMT(kByte, 6),
      /* 11 */ BPF_JUMP(kIfEqual, IPPROTO_TCP, 0, 2),  // Else keep.
      /* 12 */ BPF_STMT(kByte, 40 + 13),
      /* 13 */ BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, kSynFlag, 0, 1),
      /* 14 */ BPF_STMT(BPF_RET | BPF_K, kCapturedBytes),
      /* 15 */ BPF_STMT(BPF_RET | BPF_K, 0),
  };
  const sock_fprog program{std::size(rules), rules};
  Check(setsockopt(socket, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program),
        "filter packets");
}

/// An IP packet that the kernel has built. What is cut off reads as zeros.
class Packet {
 public:
  explicit Packet(std::string_view bytes) : bytes_(bytes) {}

  int protocol() const { return At(is_v6() ? 6 : 9); }
  bool is_datagram() const { return protocol() == IPPROTO_UDP || protocol() == IPPROTO_UDPLITE; }
  bool is_icmp() const { return protocol() == (is_v6() ? int{IPPROTO_ICMPV6} : int{IPPROTO_ICMP}); }
  bool is_for_loopback() const {
    if (!is_v6()) return At(16) == 127;
    return bytes_.size() >= 40 && std::memcmp(&bytes_[24], &in6addr_loopback, 16) == 0;
  }
  std::uint16_t source_port() const { return PortAt(0); }
  std::uint16_t port() const { return protocol() == IPPROTO_TCP || is_datagram() ? PortAt(2) : 0; }
  std::uint8_t tcp_flags() const { return At(header_bytes() + 13); }
  /// What follows the eight bytes of a UDP or ICMP header.
  std::string_view payload() const {
    return bytes_.substr(std::min(header_bytes() + 8, bytes_.size()));
  }

  std::string Destination() const {
    std::uint8_t address[16];
    for (std::size_t i = 0; i < sizeof address; ++i) address[i] = At((is_v6() ? 24 : 16) + i);
    char text[INET6_ADDRSTRLEN];
    const std::string host = inet_ntop(is_v6() ? AF_INET6 : AF_INET, address, text, sizeof text);
    return (is_v6() ? "[" + host + "]:" : host + ":") + std::to_string(port());
  }

 private:
  std::uint8_t At(std::size_t offset) const { return offset < bytes_.size() ? bytes_[offset] : 0; }
  bool is_v6() const { return At(0) >> 4 == 6; }
  std::size_t header_bytes() const { return is_v6() ? 40 : 4 * (At(0) & 0xf); }
  std::uint16_t PortAt(std::size_t offset) const {
    return static_cast<std::uint16_t>(At(header_bytes() + offset) << 8 |
                                      At(header_bytes() + offset + 1));
  }

  std::string_view bytes_;
};

}  // namespace

PacketWatch::PacketWatch(const EvidenceLog& log)
    : log_(log),
      socket_(
          Check(socket(AF_PACKET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "watch packets")) {
  FilterPackets(fd());
  const int buffer_bytes = 8 << 20;
  Check(setsockopt(fd(), SOL_SOCKET, SO_RCVBUFFORCE, &buffer_bytes, sizeof(int)), "watch packets");
  // On loopback each packet would come twice.
  const int yes = 1;
  Check(setsockopt(fd(), SOL_PACKET, PACKET_IGNORE_OUTGOING, &yes, sizeof yes), "watch packets");
  const sockaddr_ll all{AF_PACKET, htons(ETH_P_ALL), kLoopbackIndex};
  Check(bind(fd(), reinterpret_cast<const sockaddr*>(&all), sizeof all), "watch packets");

  const UniqueFd netlink(
      Check(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE), "add a route"));
  RouteAllToLoopback(netlink.get(), AF_INET);
  RouteAllToLoopback(netlink.get(), AF_INET6);
}

bool PacketWatch::ReadNext() {
  const std::string bytes = ReadSome(fd(), kCapturedBytes);
  if (!bytes.empty()) Inspect(bytes);
  return !bytes.empty();
}

void PacketWatch::Inspect(std::string_view bytes) {
  const Packet packet(bytes);
  if (packet.is_icmp()) {
    // The task cannot send these. One quotes a datagram for which nobody listened.
    const Packet refused(packet.payload());
    constexpr std::uint16_t kDnsPort = 53;
    if (!refused.is_datagram() || refused.source_port() == kDnsPort) return;
    log_.Tell(Evidence::kConnection, refused.Destination());
    log_.Sample("a datagram", refused.payload());
  } else if (packet.protocol() == IPPROTO_TCP && (packet.tcp_flags() & kAckFlag) != 0) {
    answering_ports_.insert(packet.source_port());
  } else if (!packet.is_for_loopback()) {
    log_.Tell(Evidence::kConnection, packet.Destination());
    log_.Sample("a datagram", packet.payload());
  } else if (packet.protocol() == IPPROTO_TCP && !answering_ports_.contains(packet.port())) {
    if (local_attempts_.size() == kMaxLocalAttempts) {
      return log_.Tell(Evidence::kGap, "there were too many connections to record");
    }
    local_attempts_.emplace(packet.port(), packet.Destination());
  }
}

void PacketWatch::Finish() {
  while (ReadNext()) {
  }
  for (const auto& [port, destination] : local_attempts_) {
    if (!answering_ports_.contains(port)) log_.Tell(Evidence::kConnection, destination);
  }
  tpacket_stats counts{};
  socklen_t size = sizeof counts;
  Check(getsockopt(fd(), SOL_PACKET, PACKET_STATISTICS, &counts, &size), "count lost packets");
  if (counts.tp_drops != 0) log_.Tell(Evidence::kGap, "it sent packets faster than they were read");
}

}  // namespace tidegate::guest
