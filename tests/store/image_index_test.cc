#include "store/image_index.h"

#include "store/ledgers.h"

namespace tidegate::test {
namespace {

TEST_CASE("ImagesAreFoundByTagDigestOrUniquePrefix") {
  WithEachLedger([](const Store& store) {
    const Digest first = Must(Digest::Parse("sha256:aa" + std::string(62, '0')));
    const Digest second = Must(Digest::Parse("sha256:ab" + std::string(62, '0')));
    Must(store.images().Add({first, 1, "{}", {"app"}}, {}));
    Must(store.images().Add({second, 2, "{}", {"app"}}, {}));
    CHECK(Must(store.images().Find("app")).digest == second);
    CHECK(Must(store.images().Find("aa")).digest == first);
    CHECK(Must(store.images().Find(first.ToString())).tags.empty());
    CHECK_CONTAINS(MustFail(store.images().Find("sha256:a")).message(), "2 images");
    CHECK_FALSE(store.images().Find("%"));
    CHECK_FALSE(CheckTagName(first.ToString()));
    CHECK_FALSE(CheckTagName("aa000000"));
  });
}

}  // namespace
}  // namespace tidegate::test
