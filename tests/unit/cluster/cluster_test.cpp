#include <gtest/gtest.h>

#include "base/json.h"
#include "cluster/lock_holder.h"
#include "cluster/preflight.h"

namespace ovate {
namespace {

ClusterStorage storage_of(std::string_view properties) { return deep_storage_in(parse_json(properties)); }

TEST(DeepStorageOfACluster, IsReadFromItsProperties) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"druid.storage.storageDirectory": "/data/segments"})", "/data/segments"},
      {R"({"druid.storage.storageDirectory": "var/segments", "user.dir": "/opt/druid"})", "/opt/druid/var/segments"},
      {R"({"druid.storage.type": "s3", "druid.storage.bucket": "b", "druid.storage.baseKey": "k"})", "s3://b/k"},
      {R"({"druid.storage.type": "google", "druid.google.bucket": "b", "druid.google.prefix": "k"})", "gs://b/k"},
      {R"({"druid.storage.type": "azure", "druid.azure.container": "c"})", "azure://c/"}};
  for (const auto& [properties, uri] : cases) EXPECT_EQ(storage_of(properties).uri, uri);
  EXPECT_THROW(storage_of("{}"), Error);
  EXPECT_THROW(storage_of(R"({"druid.storage.type": "s3"})"), Error);
}

TEST(DeepStorageOfACluster, NamesAnS3ServiceOtherThanAmazons) {
  const auto endpoint = [](const char* url) {
    return deep_storage_in(
               Value::object(
                   {{"druid.storage.type", "s3"}, {"druid.storage.bucket", "b"}, {"druid.s3.endpoint.url", url}}))
        .s3_endpoint;
  };
  EXPECT_EQ(endpoint("http://minio:9000"), "http://minio:9000");
  EXPECT_EQ(endpoint("s3.eu-west-1.amazonaws.com"), "");
}

TEST(DeepStorageOfACluster, HasTheHiddenPrefixOfItsNewestSegment) {
  EXPECT_TRUE(storage_of(R"({"druid.storage.type": "s3", "druid.storage.bucket": "b"})").lacks_prefix);
  const auto segment = [](const char* version, const char* bucket, const std::string& prefix) {
    const std::string key = prefix + "sales/1970-01-01T00:00:00.000Z_1970-01-01T00:00:01.000Z/v/0/index.zip";
    return SegmentRecord{.datasource = "sales",
                         .interval = {0, 1000},
                         .version = version,
                         .load_spec = Value::object({{"type", "s3_zip"}, {"bucket", bucket}, {"key", key}})};
  };
  const Timeline stored(std::vector{segment("1", "b", "old/"), segment("2", "b", "sales/new/"), segment("3", "c", "")});
  EXPECT_EQ(with_prefix_in_use("s3://b/", stored), "s3://b/sales/new/");
  EXPECT_EQ(with_prefix_in_use("s3://c/", stored), "s3://c/");
  EXPECT_EQ(with_prefix_in_use("s3://d/", stored), std::nullopt);
}

TEST(LockRequest, FollowsTheContext) {
  const auto type = [](std::string_view context, bool append) {
    LockRequest request;
    request.apply_context(parse_json(context), append);
    return request.type;
  };
  EXPECT_EQ(type("{}", true), LockType::Exclusive);
  EXPECT_EQ(type(R"({"useConcurrentLocks": true})", true), LockType::Append);
  EXPECT_EQ(type(R"({"useConcurrentLocks": true})", false), LockType::Replace);
  EXPECT_EQ(type(R"({"taskLockType": "REPLACE"})", false), LockType::Replace);
  EXPECT_EQ(type(R"({"useSharedLock": true})", true), LockType::Shared);
  EXPECT_EQ(type(R"({"taskLockType": "APPEND"})", false), LockType::Exclusive);
}

TEST(DruidClient, NeverStepsDownFromTls) {
  const Value plain = Value::object({{"host", "h:8083"}});
  const Value both = Value::object({{"host", "h:8083"}, {"hostAndTlsPort", "h:8283"}});
  const DruidClient secure({.url = "https://localhost/"});
  EXPECT_EQ(secure.address_of(plain), std::nullopt);
  EXPECT_EQ(secure.address_of(both), "https://h:8283");
  EXPECT_EQ(DruidClient({.url = "http://localhost"}).address_of(both), "http://h:8083");
}

}  // namespace
}  // namespace ovate
