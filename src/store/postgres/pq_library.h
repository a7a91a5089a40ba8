#pragma once

#include <libpq-fe.h>

#include "core/result.h"
#include "core/shared_library.h"

namespace tidegate::postgres {

/// libpq, loaded on first use, so that a home with SQLite neither needs it nor waits for it.
struct PqLibrary {
  bool is_whole = true;

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define PQ_FUNCTION(f) decltype(&PQ##f) f = Load(decltype (&PQ##f)(), "PQ" #f)
  template <typename Function>
  Function Load(Function /*type*/, const char* name) {
    void* function = FindFunction("libpq.so.5", name);
    is_whole = is_whole && function != nullptr;
    return reinterpret_cast<Function>(function);
  }

  PQ_FUNCTION(clear);
  PQ_FUNCTION(connectdbParams);
  PQ_FUNCTION(conninfoFree);
  PQ_FUNCTION(conninfoParse);
  PQ_FUNCTION(consumeInput);
  PQ_FUNCTION(errorMessage);
  PQ_FUNCTION(finish);
  PQ_FUNCTION(flush);
  PQ_FUNCTION(ftype);
  PQ_FUNCTION(getResult);
  PQ_FUNCTION(getvalue);
  PQ_FUNCTION(isBusy);
  PQ_FUNCTION(nfields);
  PQ_FUNCTION(ntuples);
  PQ_FUNCTION(resultErrorField);
  PQ_FUNCTION(resultStatus);
  PQ_FUNCTION(sendQuery);
  PQ_FUNCTION(sendQueryParams);
  PQ_FUNCTION(setNoticeProcessor);
  PQ_FUNCTION(setnonblocking);
  PQ_FUNCTION(socket);
  PQ_FUNCTION(status);
  PQ_FUNCTION(transactionStatus);
#undef PQ_FUNCTION
};

/// Must have succeeded before a function of Pq() is called.
Status LoadPq();
const PqLibrary& Pq();

}  // namespace tidegate::postgres
