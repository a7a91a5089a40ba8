#pragma once

#include <vector>

#include "sandbox/guest/watch/evidence_log.h"
#include "sandbox/guest/watch/web_connection.h"
#include "sandbox/wire_task.h"

namespace tidegate::guest {

/// What the guest's web server has to give.
struct WebContent {
  const std::vector<wire::ServedRange>& files;
  int disk_fd = -1;
};

/// Reads one HTTP/1 request, reports it, and answers with a served file or a 404. A connection that
/// brings no request is reported as "CONNECT host:port". All that the client sends is sampled.
void AnswerRequest(WebConnection& connection, const WebContent& content, const EvidenceLog& log);

}  // namespace tidegate::guest
